// Pictures of prints. They go from the answer straight to a canvas, and never have an address.

import { h, svg } from "../dom.js";

const THUMBNAIL = { width: 150, height: 190 }; // pixels
const bitmaps = new WeakMap();

/** A print's image, decoded once; null if it has none. */
export function bitmapOf(print) {
  if (!bitmaps.has(print)) {
    const bytes = print.image && Uint8Array.from(atob(print.image), (c) => c.charCodeAt(0));
    bitmaps.set(print, bytes ? createImageBitmap(new Blob([bytes])) : Promise.resolve(null));
  }
  return bitmaps.get(print);
}

export function thumbnail(print) {
  if (!print.image) return minutiaeSymbol();
  const canvas = h("canvas", { ...THUMBNAIL, class: "thumbnail", "aria-hidden": "true" });
  bitmapOf(print).then((bitmap) => {
    const scale = Math.max(canvas.width / bitmap.width, canvas.height / bitmap.height);
    const pen = canvas.getContext("2d");
    pen.imageSmoothingQuality = "high";
    pen.setTransform(scale, 0, 0, scale, canvas.width / 2, canvas.height / 2);
    pen.drawImage(bitmap, -bitmap.width / 2, -bitmap.height / 2);
  });
  return canvas;
}

/** For a file that holds minutiae and no image. */
function minutiaeSymbol() {
  const dots = [
    [9, 12],
    [20, 9],
    [15, 19],
    [8, 27],
    [22, 26],
  ];
  const circles = dots.map(([cx, cy]) => svg("circle", { cx, cy, r: 2 }));
  return svg("svg", { class: "thumbnail", viewBox: "0 0 30 38", "aria-hidden": "true" }, circles);
}
