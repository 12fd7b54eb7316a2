// One print on a canvas. Marks keep their size on the screen at any zoom.

const COLOURS = { paired: "#e8500a", others: "#1769d6", flow: "#0f8f7a", ridges: "#8794a0" };
const FLOW_REACH = 6; // print pixels to either side of a cell's centre
const NUMBERS_FROM = 1.4; // screen pixels to a print pixel; any smaller, and they hide the ridges

/** `matrix` leads from the print to the screen, where `pointer` is marked on both canvases. */
export function drawPrint(pen, { print, bitmap, paired }, matrix, layers, pointer) {
  if (bitmap) {
    pen.save();
    pen.transform(matrix.a, matrix.b, matrix.c, matrix.d, matrix.e, matrix.f);
    pen.imageSmoothingQuality = "high";
    pen.drawImage(bitmap, -0.5, -0.5); // a minutia lies at its pixel's centre
    pen.restore();
  }
  const scale = Math.hypot(matrix.a, matrix.b);
  const onScreen = (points) => points.map((point) => placed(point, matrix));
  pen.lineCap = "round";
  if (layers.flow) {
    drawFlow(
      pen,
      onScreen(print.flow),
      FLOW_REACH * scale,
      print.image ? COLOURS.flow : COLOURS.ridges,
    );
  }
  if (layers.others) {
    const isPaired = ({ x, y }) =>
      layers.paired && paired.some((each) => each.x === x && each.y === y);
    drawMinutiae(
      pen,
      onScreen(print.minutiae.filter((each) => !isPaired(each))),
      4,
      COLOURS.others,
    );
  }
  if (layers.paired) {
    drawMinutiae(pen, onScreen(paired), 6, COLOURS.paired);
    if (scale >= NUMBERS_FROM) drawNumbers(pen, onScreen(paired));
  }
  if (pointer) drawCross(pen, pointer);
}

/** A point on the screen, with its direction as a unit vector. Angles run counter-clockwise. */
function placed(point, matrix) {
  const radians = (point.angle * Math.PI) / 180;
  const { x, y } = matrix.transformPoint(point);
  const ahead = matrix.transformPoint({
    x: point.x + Math.cos(radians),
    y: point.y - Math.sin(radians),
  });
  const length = Math.hypot(ahead.x - x, ahead.y - y);
  return { x, y, dx: (ahead.x - x) / length, dy: (ahead.y - y) / length };
}

function drawFlow(pen, cells, reach, colour) {
  pen.beginPath();
  for (const { x, y, dx, dy } of cells) {
    pen.moveTo(x - reach * dx, y - reach * dy);
    pen.lineTo(x + reach * dx, y + reach * dy);
  }
  stroke(pen, colour, 2);
}

function drawMinutiae(pen, minutiae, radius, colour) {
  pen.beginPath();
  for (const { x, y, dx, dy } of minutiae) {
    pen.moveTo(x + radius, y);
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.moveTo(x + radius * dx, y + radius * dy);
    pen.lineTo(x + 2.6 * radius * dx, y + 2.6 * radius * dy);
  }
  stroke(pen, "#fff", 3.5); // so that a mark shows on dark ridges too
  stroke(pen, colour, 2);
}

function drawNumbers(pen, minutiae) {
  Object.assign(pen, { font: "bold 13px sans-serif", textAlign: "center", textBaseline: "middle" });
  Object.assign(pen, {
    fillStyle: "#8a2b00",
    strokeStyle: "#fff",
    lineWidth: 4,
    lineJoin: "round",
  });
  minutiae.forEach(({ x, y, dx, dy }, index) => {
    const label = [index + 1, x - 17 * dx, y - 17 * dy];
    pen.strokeText(...label);
    pen.fillText(...label);
  });
}

function drawCross(pen, { x, y }) {
  pen.beginPath();
  for (const [dx, dy] of [
    [1, 0],
    [-1, 0],
    [0, 1],
    [0, -1],
  ]) {
    pen.moveTo(x + 5 * dx, y + 5 * dy);
    pen.lineTo(x + 16 * dx, y + 16 * dy);
  }
  stroke(pen, "#fff", 4);
  stroke(pen, COLOURS.others, 2);
}

function stroke(pen, strokeStyle, lineWidth) {
  Object.assign(pen, { strokeStyle, lineWidth }).stroke();
}
