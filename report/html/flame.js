// Reads out a flame graph's boxes and zooms into one, by pointer or by keyboard. The page is whole without it.
(function () {
  "use strict";

  const leastNamed = 26; // pixels; in a narrower box a label is only clutter

  // The page lists each box before those that it calls.
  function treeOf(plot) {
    const whole = {start: 0, width: 100, children: []};
    const path = [whole];
    const boxes = Array.from(plot.children, (element) => {
      const depth = Math.round(element.y.baseVal.value / element.height.baseVal.value);
      const [start, width] = ["x", "width"].map((name) => parseFloat(element.getAttribute(name)));
      const title = element.querySelector("title");
      const box = {element, start, width, detail: title.textContent, parent: path[depth], children: []};
      title.remove(); // the read-out says it sooner
      box.parent.children.push(box);
      path[depth + 1] = box;
      return box;
    });
    return {whole, boxes};
  }

  const isWithin = (box, outer) => Boolean(box) && (box === outer || isWithin(box.parent, outer));

  class Flame {
    constructor(figure) {
      this.plot = figure.querySelector(".plot");
      Object.assign(this, treeOf(this.plot));
      this.addControls();
      this.zoom(this.whole);
      window.addEventListener("resize", () => this.zoom(this.zoomed));
      this.plot.setAttribute("tabindex", 0);
      this.plot.setAttribute("role", "application");
      for (const box of this.boxes) {
        box.element.addEventListener("pointermove", () => this.select(box));
        box.element.addEventListener("click", () => this.toggle(box));
      }
      this.plot.addEventListener("focus", () => this.select(this.selected || this.boxes[0]));
      this.plot.addEventListener("keydown", (event) => {
        if (!event.ctrlKey && !event.metaKey && !event.altKey && this.press(event.key)) {
          event.preventDefault();
          this.selected.element.scrollIntoView({block: "nearest"});
        }
      });
    }

    addControls() {
      const made = (name, properties) => Object.assign(document.createElement(name), properties);
      this.readOut = made("p", {
        className: "read-out idle",
        textContent: "Point at a box for its figures, and click or tap it to zoom in. Or use Tab, the arrow keys, Enter and Escape.",
      });
      this.readOut.setAttribute("aria-live", "polite");
      this.reset = made("button", {textContent: "Show all"});
      this.reset.addEventListener("click", () => {
        this.plot.focus({preventScroll: true}); // a button that is disabled would lose it
        this.zoom(this.whole);
      });
      const controls = made("div", {className: "zoom"});
      controls.append(this.readOut, this.reset);
      this.plot.before(controls);
    }

    // Returns whether the key meant anything.
    press(key) {
      const box = this.selected;
      const row = this.boxes.filter((other) => other.element.getAttribute("y") === box.element.getAttribute("y") && this.shows(other));
      const move = (to) => this.select(to && to.element ? to : box);
      const action = {
        "ArrowUp": () => move(box.parent),
        "ArrowDown": () => move(box.children.find((child) => this.shows(child))),
        "ArrowLeft": () => move(row[row.indexOf(box) - 1]),
        "ArrowRight": () => move(row[row.indexOf(box) + 1]),
        "Enter": () => this.toggle(box),
        " ": () => this.toggle(box),
        "Escape": () => this.zoom(this.whole),
      }[key];
      if (action) {
        action();
      }
      return Boolean(action);
    }

    shows(box) {
      return isWithin(box, this.zoomed) || isWithin(this.zoomed, box);
    }

    select(box) {
      if (box !== this.selected) {
        for (const other of this.plot.querySelectorAll(".selected")) {
          other.classList.remove("selected");
        }
        this.selected = box;
        box.element.classList.add("selected");
        this.readOut.classList.remove("idle");
        this.readOut.textContent = box.detail;
      }
    }

    toggle(box) {
      this.select(box);
      this.zoom(box === this.zoomed ? this.whole : box);
    }

    // Gives a box the whole width. Its callers stay above it, as the way back.
    zoom(to) {
      const across = this.plot.getBoundingClientRect().width;
      this.zoomed = to;
      this.reset.disabled = to === this.whole;
      for (const box of this.boxes) {
        const [start, width] = isWithin(box, to) ? [(box.start - to.start) / to.width, box.width / to.width] : [0, 1];
        box.element.setAttribute("x", `${100 * start}%`);
        box.element.setAttribute("width", `${100 * width}%`);
        box.element.classList.toggle("hidden", !this.shows(box));
        box.element.classList.toggle("narrow", width * across < leastNamed);
      }
    }
  }

  document.querySelectorAll(".flame").forEach((figure) => new Flame(figure));
}());
