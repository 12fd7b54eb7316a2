// Two canvases that zoom, move and turn together.

import { h } from "../dom.js";
import { drawPrint } from "./drawing.js";
import { bitmapOf } from "./picture.js";

const MARGIN = 24; // print pixels around the ridges, when they are fitted
const [MIN_ZOOM, MAX_ZOOM] = [0.5, 12];
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ARROW_STEP = 40; // screen pixels

export class Viewer {
  canvases = ["First print", "Second print"].map((name) =>
    h("canvas", { role: "img", tabindex: 0, "aria-label": `${name}. The arrow keys move both.` }),
  );
  #sides = []; // each has a print, its bitmap, its paired minutiae, and its place in the first's frame
  #view = new DOMMatrix(); // the user's zoom, shift and turn, about a canvas's centre
  #touches = new Map();
  #pointer = null;

  /** `layers` says which of `paired`, `others` and `flow` to draw. */
  constructor(layers, signal) {
    this.layers = layers;
    const resizing = new ResizeObserver(() => this.#draw());
    signal.addEventListener("abort", () => resizing.disconnect());
    for (const canvas of this.canvases) {
      resizing.observe(canvas);
      this.#listen(canvas);
    }
  }

  show({ prints, pairs, transform }) {
    const places = transform.length
      ? [new DOMMatrix(), new DOMMatrix(transform)]
      : prints.map(centred);
    this.#sides = prints.map((print, side) => {
      const paired = pairs.map((pair) => (side ? pair.enrolled : pair.probe));
      return print && { print, paired, place: places[side], bitmap: null };
    });
    for (const side of this.#sides.filter(Boolean)) {
      bitmapOf(side.print).then((bitmap) => ((side.bitmap = bitmap), this.#draw()));
    }
    this.bounds = boundsOf(this.#sides.filter(Boolean));
    this.fit();
  }

  setLayer(name, on) {
    this.layers[name] = on;
    this.#draw();
  }

  fit() {
    this.#view = new DOMMatrix();
    this.#draw();
  }

  turn() {
    this.#move(new DOMMatrix().rotate(90));
  }

  zoomBy(factor, { x, y } = { x: 0, y: 0 }) {
    const zoom = Math.hypot(this.#view.a, this.#view.b);
    const allowed = Math.min(Math.max(zoom * factor, MIN_ZOOM), MAX_ZOOM) / zoom;
    this.#move(new DOMMatrix().scale(allowed, allowed, 1, x, y));
  }

  #shift(x, y) {
    this.#move(new DOMMatrix().translate(x, y));
  }

  #move(change) {
    this.#view = change.multiply(this.#view);
    this.#draw();
  }

  #listen(canvas) {
    const at = (event) => ({
      x: event.offsetX - canvas.clientWidth / 2,
      y: event.offsetY - canvas.clientHeight / 2,
    });
    const on = (type, listener) => canvas.addEventListener(type, listener, { passive: false });
    on("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#touches.set(event.pointerId, at(event));
    });
    on("lostpointercapture", (event) => this.#touches.delete(event.pointerId));
    on("pointermove", (event) => this.#follow(event.pointerId, at(event)));
    on("pointerleave", () => this.#follow(null, null));
    on("wheel", (event) => {
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY / 400), at(event));
    });
    on("keydown", (event) => {
      if (!ARROWS[event.key]) return;
      event.preventDefault();
      this.#shift(...ARROWS[event.key].map((sign) => sign * ARROW_STEP));
    });
  }

  /** One finger, or the mouse, drags. Two fingers pinch. */
  #follow(id, now) {
    this.#pointer = now;
    const before = this.#touches.get(id);
    if (!before) return this.#draw();
    this.#touches.set(id, now);
    const other = [...this.#touches.values()].find((touch) => touch !== now);
    if (!other) return this.#shift(now.x - before.x, now.y - before.y);
    const distance = ({ x, y }) => Math.hypot(x - other.x, y - other.y) || 1;
    this.zoomBy(distance(now) / distance(before), other);
  }

  #draw() {
    this.canvases.forEach((canvas, index) => {
      const { clientWidth: width, clientHeight: height } = canvas;
      if (!width) return;
      Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
      const side = this.#sides[index];
      if (!side) return;
      const pen = canvas.getContext("2d");
      pen.scale(devicePixelRatio, devicePixelRatio);
      pen.translate(width / 2, height / 2);
      const { x, y, ...size } = this.bounds;
      const fitted = this.#view
        .scale(Math.min(width / size.width, height / size.height))
        .translate(-x, -y);
      drawPrint(pen, side, fitted.multiply(side.place), this.layers, this.#pointer);
    });
  }
}

function centred(print) {
  if (!print) return null;
  const { x, y } = boundsOf([{ print, place: new DOMMatrix() }]);
  return new DOMMatrix().translate(-x, -y);
}

/** The centre and size of the box around these prints' ridges. */
function boundsOf(sides) {
  const points = sides.flatMap(({ print, place }) =>
    [...print.minutiae, ...print.flow].map((point) => place.transformPoint(point)),
  );
  const [[left, right], [top, bottom]] = ["x", "y"].map((axis) => {
    const values = points.map((point) => point[axis]);
    return [Math.min(...values) - MARGIN, Math.max(...values) + MARGIN];
  });
  return {
    x: (left + right) / 2,
    y: (top + bottom) / 2,
    width: right - left,
    height: bottom - top,
  };
}
