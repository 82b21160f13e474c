// Zoom and pixel values. In a row of tiles, pictures of one size share a cursor and a zoom.

const ARRAYS = {
  bool: Uint8Array,
  uint8: Uint8Array,
  int8: Int8Array,
  uint16: Uint16Array,
  int16: Int16Array,
  uint32: Uint32Array,
  int32: Int32Array,
  uint64: BigUint64Array,
  int64: BigInt64Array,
  float32: Float32Array,
  float64: Float64Array,
};
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
// The pixels across a picture at the closest zoom, and up to which each shows its value.
const CLOSEST = 5;
const MOST_LABELLED = 8;

const numbers = (text) => text.split(" ").map(Number);
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

function shape(name, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

function exact(value, dtype) {
  if (dtype === "bool") return value ? "True" : "False";
  if (dtype === "float32" && Number.isFinite(value)) {
    for (let digits = 1; digits <= 9; digits++) {
      const short = Number(value.toPrecision(digits));
      if (Math.fround(short) === value) return String(short);
    }
  }
  return String(value).replace("Infinity", "inf");
}

function brief(value) {
  const text = String(value).replace("Infinity", "inf");
  if (text.length <= 6) return text;
  const short = String(Number(Number(value).toPrecision(4)));
  return short.length <= 7 ? short : Number(value).toExponential(1);
}

class Picture {
  constructor(svg) {
    this.svg = svg;
    [this.rows, this.columns, this.channels] = numbers(svg.dataset.shape);
    this.labels = svg.querySelector(".labels");
    this.isLabelled = this.labels.childElementCount > 0;
    this.cursor = shape("rect", { class: "cursor", width: 1, height: 1 });
    this.output = document.createElement("output");
    svg.parentElement.append(this.output);
  }

  async load() {
    const text = atob(document.getElementById(this.svg.dataset.pixels).value);
    const packed = new Blob([Uint8Array.from(text, (letter) => letter.charCodeAt(0))]);
    const bytes = await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
    this.values = new ARRAYS[this.svg.dataset.dtype](bytes);
  }

  // Empty outside the part that the page holds exactly.
  pixel(row, column) {
    const [top, left, height, width] = numbers(this.svg.dataset.window);
    if (row < top || row >= top + height || column < left || column >= left + width) return [];
    const start = ((row - top) * width + column - left) * this.channels;
    return [...this.values.subarray(start, start + this.channels)];
  }

  async show({ at: [row, column], corner: [top, left], span }) {
    this.loading ??= this.load();
    await this.loading;
    const [height, width] = [Math.min(span, this.rows), Math.min(span, this.columns)];
    this.svg.setAttribute("viewBox", `${left} ${top} ${width} ${height}`);
    this.svg.classList.toggle("close", span < Math.max(this.rows, this.columns) / 4 || span <= MOST_LABELLED);
    this.cursor.setAttribute("x", column);
    this.cursor.setAttribute("y", row);
    this.svg.append(this.cursor);
    const values = this.pixel(row, column).map((value) => exact(value, this.svg.dataset.dtype));
    // Only the picture in focus speaks to a screen reader.
    this.output.ariaLive = document.activeElement === this.svg ? "polite" : "off";
    this.output.value = `[${row}, ${column}] ${values.length ? `= ${values.join(", ")}` : "is not kept"}`;
    if (this.isLabelled) return;
    this.labels.replaceChildren();
    if (span > MOST_LABELLED) return;
    for (let y = top; y < top + height; y++) {
      for (let x = left; x < left + width; x++) this.label(y, x);
    }
  }

  label(row, column) {
    const lines = this.pixel(row, column).map(brief);
    const size = Math.min(36, 80 / lines.length, ...lines.map((line) => 140 / line.length));
    lines.forEach((line, at) => {
      const y = row * 100 + 50 + (at - (lines.length - 1) / 2) * size;
      const text = shape("text", { class: "edged", x: column * 100 + 50, y, "font-size": size });
      text.textContent = line;
      this.labels.append(text);
    });
  }
}

class Lens {
  constructor(pictures) {
    this.pictures = pictures;
    this.size = [pictures[0].rows, pictures[0].columns];
    this.whole = Math.max(...this.size);
    // The difference comes last.
    this.focus = numbers(pictures.at(-1).svg.dataset.focus);
    this.at = this.focus;
    this.span = this.whole;
    this.corner = [0, 0];
    for (const { svg } of pictures) this.listen(svg);
  }

  listen(svg) {
    svg.tabIndex = 0;
    svg.setAttribute("role", "application");
    svg.addEventListener("focus", () => this.move(this.at));
    const point = (event) => {
      const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
      const inView = (value, axis) => clamp(Math.floor(value), this.corner[axis], this.corner[axis] + this.span - 1);
      this.move([y, x].map(inView));
    };
    svg.addEventListener("pointermove", point);
    svg.addEventListener("click", (event) => {
      point(event);
      this.act(event.shiftKey ? "-" : "+");
    });
    svg.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      const step = STEPS[event.key];
      if (step) this.move(this.at.map((value, axis) => value + step[axis] * (event.shiftKey ? 10 : 1)));
      if (step || this.act(event.key)) event.preventDefault();
    });
  }

  act(key) {
    const span = { "+": this.span / 2, "=": this.span / 2, "-": this.span * 2, 0: this.whole, d: CLOSEST }[key];
    if (span === undefined) return false;
    if (key === "d") this.at = this.focus;
    this.span = clamp(Math.ceil(span), Math.min(CLOSEST, this.whole), this.whole);
    this.corner = this.at.map((value) => value - Math.floor(this.span / 2));
    this.move(this.at);
    return true;
  }

  move(to) {
    this.at = to.map((value, axis) => clamp(value, 0, this.size[axis] - 1));
    this.corner = this.corner.map((value, axis) =>
      clamp(clamp(value, this.at[axis] - this.span + 1, this.at[axis]), 0, Math.max(0, this.size[axis] - this.span)),
    );
    for (const picture of this.pictures) picture.show(this);
  }
}

function tools(lenses, hasDifference) {
  const bar = document.createElement("div");
  bar.className = "tools";
  const actions = [["+", "Zoom in"], ["-", "Zoom out"], ["0", "Fit"]];
  if (hasDifference) actions.push(["d", "Go to the difference"]);
  for (const [key, name] of actions) {
    const button = Object.assign(document.createElement("button"), { textContent: name, title: `Key: ${key}` });
    button.addEventListener("click", () => {
      for (const lens of lenses) lens.act(key);
    });
    bar.append(button);
  }
  const hint = "On a picture: point or use the arrow keys for values; + − 0 d to zoom.";
  bar.append(Object.assign(document.createElement("span"), { textContent: hint }));
  return bar;
}

for (const row of document.querySelectorAll(".tiles:has(.picture)")) {
  const pictures = [...row.querySelectorAll(".picture")].map((svg) => new Picture(svg));
  const groups = new Map();
  for (const picture of pictures) {
    const size = `${picture.rows} ${picture.columns}`;
    groups.set(size, [...(groups.get(size) ?? []), picture]);
  }
  const lenses = [...groups.values()].map((group) => new Lens(group));
  if (pictures.some((picture) => !picture.isLabelled)) {
    row.append(tools(lenses, row.querySelector('[data-role="difference"] .picture') !== null));
  }
}
