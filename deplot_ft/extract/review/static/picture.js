// The chart's picture: its zoom, and how much of the window it has.

const PAN_PIXELS = 80;
const NARROWEST_TABLE = 20, WIDEST_TABLE = 75; // Per cent of the window.

export class Picture {
  constructor(frame, image, split) {
    Object.assign(this, { image, split });
    this.zoom = Panzoom(image, { minScale: 1, maxScale: 12, canvas: true, panOnlyWhenZoomed: true });
    frame.addEventListener("wheel", this.zoom.zoomWithWheel);
    split.onpointerdown = (event) => split.setPointerCapture(event.pointerId);
    split.onpointermove = (event) => split.hasPointerCapture(event.pointerId) && this.splitAt(event.clientX);
  }

  // Whether it could be loaded.
  async show(address) {
    this.fit();
    if (address) this.image.src = address;
    this.image.hidden = !(address && (await this.image.decode().then(() => true, () => false)));
    return !this.image.hidden;
  }

  fit() {
    this.zoom.reset({ animate: false });
  }

  magnify(factor) {
    this.zoom.zoom(this.zoom.getScale() * factor, { animate: false });
    this.pan(0, 0);
  }

  // Never so far that an edge comes inside the frame.
  pan(right, down) {
    const [scale, { x, y }] = [this.zoom.getScale(), this.zoom.getPan()];
    const moved = (from, steps, size) => {
      const most = (size * (scale - 1)) / (2 * scale);
      return Math.max(-most, Math.min(most, from - (steps * PAN_PIXELS) / scale));
    };
    this.zoom.pan(moved(x, right, this.image.offsetWidth), moved(y, down, this.image.offsetHeight), { force: true });
  }

  moveSplit(steps) {
    this.splitAt(this.split.getBoundingClientRect().right + steps * PAN_PIXELS);
  }

  splitAt(pixels) {
    const width = Math.max(NARROWEST_TABLE, Math.min(WIDEST_TABLE, 100 - (100 * pixels) / innerWidth));
    document.body.style.setProperty("--table-width", `${width}%`);
  }
}
