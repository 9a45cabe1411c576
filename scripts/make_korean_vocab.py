"""Prints vocab/korean.txt: the 2,350 Hangul syllables of the standard KS X 1001, which cover everyday Korean."""

for lead in range(0xB0, 0xC9):
    for trail in range(0xA1, 0xFF):
        print(bytes([lead, trail]).decode("euc-kr"))
