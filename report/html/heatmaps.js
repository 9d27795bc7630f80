// Reads out a heat map's cells and zooms the matrix, by pointer or by keyboard. readout.go gives the data.
(function () {
  "use strict";

  const mostCells = 128;
  const leastCells = 2;
  const moves = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]};

  const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

  function filled(element, attributes, text) {
    for (const [name, value] of Object.entries(attributes)) {
      element.setAttribute(name, value);
    }
    element.textContent = text || "";
    return element;
  }

  const html = (name, attributes, text) => filled(document.createElement(name), attributes, text);
  const svg = (name, attributes, text) => filled(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, text);

  function cellsOf(grid) {
    if (!grid.byPlace) {
      grid.byPlace = new Map();
      for (let i = 0, at = 0; i < grid.cells.length; i += 3) {
        at += grid.cells[i];
        grid.byPlace.set(at, {level: grid.cells[i + 1], detail: grid.details[grid.cells[i + 2]]});
      }
    }
    return grid.byPlace;
  }

  class Heatmap {
    constructor(frame, readOut) {
      this.frame = frame;
      this.readOut = readOut;
      this.data = JSON.parse(frame.querySelector("script").textContent);
      this.grid = this.data.grids[0];
      this.plot = frame.querySelector(".plot");
      const {width, height} = this.plot.viewBox.baseVal; // the last column may be narrower than the rest
      this.view = {x: 0, y: 0, columns: width, rows: this.grid.rows.length};
      this.cursor = null;
      this.mark = svg("rect", {class: "cursor", width: 1, height: height / this.view.rows});
      this.plot.setAttribute("tabindex", 0);
      this.plot.setAttribute("role", "application");
      this.plot.addEventListener("pointerdown", (event) => this.point(event));
      this.plot.addEventListener("pointermove", (event) => this.point(event));
      this.plot.addEventListener("focus", () => this.select(this.cursor || this.view));
      this.plot.addEventListener("keydown", (event) => {
        if (!event.ctrlKey && !event.metaKey && !event.altKey && this.press(event)) {
          event.preventDefault();
        }
      });
    }

    cellAt(event) {
      const box = this.plot.getBoundingClientRect();
      const along = (offset, length, cells) => clamp(Math.floor(offset / length * cells), 0, Math.ceil(cells) - 1);
      return {
        x: this.view.x + along(event.clientX - box.left, box.width, this.view.columns),
        y: this.view.y + along(event.clientY - box.top, box.height, this.view.rows),
      };
    }

    point(event) {
      this.select(this.cellAt(event));
    }

    // Returns whether the key meant anything.
    press(event) {
      const move = moves[event.key];
      if (move) {
        const from = this.cursor || this.view;
        const stride = event.shiftKey ? 8 : 1;
        this.select({x: from.x + move[0] * stride, y: from.y + move[1] * stride});
      }
      return Boolean(move);
    }

    select(cell) {
      const {columns, rows} = this.grid;
      const x = clamp(cell.x, 0, columns.length - 1);
      const y = clamp(cell.y, 0, rows.length - 1);
      this.cursor = {x, y};
      for (const other of this.frame.closest("figure").querySelectorAll(".cursor")) {
        other.remove();
      }
      this.plot.append(filled(this.mark, {x, y}));
      const found = cellsOf(this.grid).get(y * columns.length + x);
      const place = [rows[y], columns[x]].filter(Boolean).join(", ");
      this.readOut.classList.remove("idle");
      this.readOut.textContent = `${place}: ${found ? found.detail : this.data.blank}.${this.data.remarks ? this.data.remarks[x] : ""}`;
    }
  }

  class Matrix extends Heatmap {
    constructor(frame, readOut) {
      super(frame, readOut);
      this.figure = frame.closest("figure");
      this.depth = 0;
      const buttons = html("div", {class: "zoom"});
      for (const [label, change] of [["Zoom in", 1], ["Zoom out", -1], ["Show all", -Infinity]]) {
        buttons.appendChild(html("button", {}, label)).addEventListener("click", () => this.zoom(change));
      }
      readOut.before(buttons);
      readOut.after(html("p", {class: "note"},
        "To zoom, double-click, or press + and - (0 shows all). To move, drag or use the arrow keys."));
      this.plot.addEventListener("dblclick", (event) => this.zoom(event.shiftKey ? -1 : 1));
    }

    point(event) {
      const cell = this.cellAt(event);
      if (event.type === "pointerdown" || event.buttons !== 1) {
        this.held = event.type === "pointerdown" ? cell : null;
      } else if (this.held && this.depth > 0) {
        this.show(this.view.x + this.held.x - cell.x, this.view.y + this.held.y - cell.y);
      }
      super.point(event);
    }

    press(event) {
      const change = {"+": 1, "=": 1, "-": -1, "0": -Infinity}[event.key];
      if (change) {
        this.zoom(change);
      }
      return Boolean(change) || super.press(event);
    }

    select(cell) {
      super.select(cell);
      const {x, y, columns} = this.view;
      const following = (start, at) => clamp(start, at - columns + 1, at);
      if (following(x, this.cursor.x) !== x || following(y, this.cursor.y) !== y) {
        this.show(following(x, this.cursor.x), following(y, this.cursor.y));
      }
    }

    // Halves or doubles the ranks in view, takes the finest grid that suits them, and leaves the cursor where it is on the screen.
    zoom(change) {
      const [whole] = this.data.grids;
      const depth = Math.max(0, this.depth + change);
      const ranks = whole.columns.length * whole.step / 2 ** depth;
      const grid = depth > 0 && this.data.grids.filter((each) => ranks / each.step <= mostCells).pop() || whole;
      const side = Math.ceil(ranks / grid.step);
      if (change > 0 && side < leastCells) {
        return;
      }
      const {view} = this;
      const from = this.cursor || {x: view.x + Math.floor(view.columns / 2), y: view.y + Math.floor(view.rows / 2)};
      const converted = (at) => Math.floor((at + 0.5) * this.grid.step / grid.step);
      const to = {x: converted(from.x), y: converted(from.y)};
      const start = (axis) => to[axis] - Math.floor((from[axis] - view[axis] + 0.5) / view.columns * side);
      Object.assign(this, {depth, grid, view: {columns: side, rows: side}});
      this.show(start("x"), start("y"));
      this.select(to);
      this.plot.classList.toggle("zoomed", depth > 0);
      this.figure.querySelector("figcaption").textContent = grid.name;
      this.figure.querySelector(".legend").replaceChildren(
        ...grid.legend.map((shade) => html("li", {class: `key paint-${this.data.paints[shade.Level]}`}, shade.Label)));
    }

    show(left, top) {
      const side = this.view.columns;
      const all = this.grid.columns.length;
      const x = clamp(left, 0, all - side);
      const y = clamp(top, 0, all - side);
      Object.assign(this.view, {x, y});
      const size = side <= 32 ? 0.94 : 1;
      const inset = (1 - size) / 2;
      const paths = this.data.paints.map((_, level) => level > 0 ? "" : `M${x} ${y}h${side}v${side}h-${side}z`);
      const cells = cellsOf(this.grid);
      for (let row = y; row < y + side; row++) {
        for (let column = x; column < x + side; column++) {
          const cell = cells.get(row * all + column);
          if (cell) {
            paths[cell.level] += `M${column + inset} ${row + inset}h${size}v${size}h-${size}z`;
          }
        }
      }
      this.plot.setAttribute("viewBox", `${x} ${y} ${side} ${side}`);
      this.plot.querySelector("g").replaceChildren(...paths.map((d, level) => svg("path", {class: `paint-${this.data.paints[level]}`, d})));
      this.showTicks(".x", x, (at) => ({x: at, y: 13}));
      this.showTicks(".y", y, (at) => ({x: "100%", y: at}));
    }

    showTicks(axis, start, attributes) {
      const side = this.view.columns;
      const stride = 2 ** Math.max(0, Math.ceil(Math.log2(side / 8)));
      const ticks = [];
      for (let at = Math.ceil(start / stride) * stride; at < start + side; at += stride) {
        ticks.push(svg("text", attributes(`${100 * (at - start + 0.5) / side}%`), this.grid.labels[at]));
      }
      this.frame.querySelector(axis).replaceChildren(...ticks);
    }
  }

  for (const figure of document.querySelectorAll("figure:not(.flame)")) {
    const readOut = html("p", {"class": "read-out idle", "aria-live": "polite"},
      figure.dataset.hint || "For a square's figures, point at it, or reach it with Tab and the arrow keys.");
    const Kind = figure.classList.contains("matrix") ? Matrix : Heatmap;
    (figure.querySelector(".aside") || figure).append(readOut);
    figure.querySelectorAll(".frame").forEach((frame) => new Kind(frame, readOut));
  }
}());
