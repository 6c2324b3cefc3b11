const INK = "#1c2433", SOFT = "#5b6577", LINE = "#dde1e8", TRACES = ["#0072b2", "#d55e00", "#009e73", "#cc79a7"];
const TOP_AROUSAL = 0.6;

function surface(canvas, height) {
  const width = canvas.clientWidth, pen = canvas.getContext("2d");
  Object.assign(canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio});
  canvas.style.height = `${height}px`;
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, {font: "12px system-ui", textBaseline: "middle"});
  return [pen, width];
}

function block(pen, colour, ...area) {
  pen.fillStyle = colour;
  pen.fillRect(...area);
}

function label(pen, text, x, y, textAlign = "left", fillStyle = SOFT) {
  Object.assign(pen, {textAlign, fillStyle}).fillText(text, x, y);
}

// A missing point breaks the line.
function line(pen, colour, points) {
  pen.beginPath();
  points.forEach((point, n) => point && pen[points[n - 1] ? "lineTo" : "moveTo"](...point));
  Object.assign(pen, {strokeStyle: colour, lineWidth: 1.2}).stroke();
}

function scaleOf(values, top, height) {
  const low = Math.min(...values), reach = Math.max(...values) - low;
  return value => top + height * (reach ? 1 - (value - low) / reach : 0.5);
}

function drawTraces(canvas, {times, values, channels}) {
  const lane = values.length > 2 ? 34 : 60, [pen, width] = surface(canvas, lane * values.length);
  const pause = Math.max(0.3, 5 * (times.at(-1) - times[0]) / times.length);
  values.forEach((trace, n) => {
    const y = scaleOf(trace, n * lane + 3, lane - 6);
    const points = times.flatMap((time, i) => [...(time - times[i - 1] > pause ? [null] : []), [width + (width - 46) * time / 10, y(trace[i])]]);
    line(pen, TRACES[n], points);
    block(pen, "white", 0, n * lane, 46, lane);
    label(pen, channels[n].slice(0, 6), 0, (n + 0.5) * lane);
  });
}

async function drawCamera(canvas, jpeg, box) {
  const picture = Object.assign(new Image(), {src: `data:image/jpeg;base64,${jpeg}`});
  await picture.decode();
  const height = Math.min(canvas.clientWidth * picture.height / picture.width, 440);
  const [pen, room] = surface(canvas, height), width = height * picture.width / picture.height;
  pen.translate((room - width) / 2, 0);
  pen.drawImage(picture, 0, 0, width, height);
  if (!box) return;
  Object.assign(pen, {strokeStyle: "#00c873", lineWidth: 2});
  pen.strokeRect((box[0] - box[2] / 2) * width, (box[1] - box[3] / 2) * height, box[2] * width, box[3] * height);
}

// The circumplex with the density of all values so far, and their course over time.
class AffectView {
  course = [];

  constructor(parent) {
    parent.append(this.plane = make("canvas"), this.chart = make("canvas"), this.note = make("p", {className: "soft"}));
  }

  add(face) {
    const isOther = this.id && face.id !== this.id;
    this.course = isOther ? [] : this.course.concat(face.course);
    this.id = face.id;
    this.note.textContent = face.has_arousal ? "Arousal is a proxy from action units." : "Arousal needs the landmark model: start the console with --landmarks.";
    this.drawPlane();
    this.drawCourse();
  }

  drawPlane() {
    const side = 250, [pen, width] = surface(this.plane, side + 36), left = (width - side) / 2, cells = new Map();
    const place = ([, valence, arousal]) => [(valence + 1) / 2, arousal === null ? 0.5 : 1 - Math.min(Math.max(arousal / TOP_AROUSAL, 0), 1)];
    for (const point of this.course.filter(point => point[1] !== null)) {
      const key = place(point).map(share => Math.min(14, Math.floor(share * 15))).join();
      cells.set(key, (cells.get(key) || 0) + 1);
    }
    pen.translate(left, 18);
    block(pen, "#f4f5f7", 0, 0, side, side);
    const most = Math.max(...cells.values());
    for (const [key, count] of cells) {
      block(pen, `rgb(0 114 178 / ${0.12 + 0.7 * count / most})`, ...key.split(",").map(n => n * side / 15), side / 15, side / 15);
    }
    line(pen, "#b4bbc8", [[0, side / 2], [side, side / 2], null, [side / 2, 0], [side / 2, side]]);
    label(pen, "excited", side / 2, -9, "center");
    label(pen, "calm", side / 2, side + 10, "center");
    label(pen, "unpleasant", 4, side / 2 - 18);
    label(pen, "pleasant", side - 4, side / 2 - 18, "right");
    const last = this.course.at(-1);
    if (!last || last[1] === null) return;
    pen.beginPath();
    pen.arc(...place(last).map(share => share * side), 7, 0, 7);
    Object.assign(pen, {fillStyle: "#e69f00", strokeStyle: INK}).fill();
    pen.stroke();
  }

  drawCourse() {
    const [pen, width] = surface(this.chart, 140), start = this.course[0]?.[0] || 0, span = Math.max(10, (this.course.at(-1)?.[0] || 0) - start);
    const shown = this.course.filter((_, n) => n % Math.ceil(this.course.length / 1500) === 0);
    [["valence", 1, -1, 1], ["arousal", 2, 0, TOP_AROUSAL]].forEach(([name, column, low, high], n) => {
      const y = value => 62 * n + 58 - 52 * Math.min(Math.max((value - low) / (high - low), 0), 1);
      block(pen, "#f4f5f7", 52, 62 * n + 4, width - 52, 56);
      label(pen, name, 0, 62 * n + 32);
      line(pen, TRACES[n], shown.map(point => point[column] === null ? null : [52 + (width - 52) * (point[0] - start) / span, y(point[column])]));
    });
    label(pen, "0:00", 52, 133);
    label(pen, clock(span), width, 133, "right");
  }
}
