// Makes a report's tables sortable and filterable, and draws its charts. Everything that varies is
// read from the page as data.
"use strict";

const fewestRowsToFilter = 15;
const collator = new Intl.Collator("en", { numeric: true });

function sortBy(header) {
  const body = header.closest("table").tBodies[0];
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const numeric = header.classList.contains("number");
  for (const other of header.parentElement.cells) {
    other.removeAttribute("aria-sort");
  }
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const keyed = Array.from(body.rows, (row) => {
    const cell = row.cells[header.cellIndex];
    return { row, text: cell.textContent, value: parseFloat(cell.dataset.value) };
  });
  // Unknown values stay last in both directions.
  keyed.sort((a, b) =>
    numeric
      ? isNaN(a.value) - isNaN(b.value) || sign * (a.value - b.value) || 0
      : sign * collator.compare(a.text, b.text),
  );
  body.replaceChildren();
  for (const { row } of keyed) {
    body.append(row);
  }
}

function addFilter(table) {
  const rows = Array.from(table.tBodies[0].rows, (row) => ({
    row,
    text: Array.from(row.cells, (cell) => cell.textContent.toLowerCase()).join(" "),
  }));
  const input = document.createElement("input");
  const count = document.createElement("output");
  input.type = "search";
  input.placeholder = input.ariaLabel = "Filter rows";
  count.className = "muted";
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(" ");
    for (const { row, text } of rows) {
      row.hidden = !words.every((word) => text.includes(word));
    }
    count.textContent = `${rows.filter(({ row }) => !row.hidden).length} of ${rows.length}`;
  });
  table.parentElement.before(input, count);
}

function scaleOf(axis) {
  return {
    type: axis.logarithmic ? "logarithmic" : "linear",
    min: axis.min,
    max: axis.max,
    title: { display: true, text: axis.title },
    afterBuildTicks: (scale) => {
      scale.ticks = axis.ticks.map(({ value }) => ({ value }));
    },
    ticks: { callback: (value) => axis.ticks.find((tick) => tick.value === value)?.label },
  };
}

function datasetOf(series) {
  const bars = series.kind === "bars";
  return {
    label: series.name,
    data: series.points,
    showLine: series.kind === "line",
    borderColor: series.colour,
    backgroundColor: series.colour + (series.kind === "scatter" ? "99" : ""),
    borderWidth: series.kind === "line" ? 2 : 1,
    borderDash: series.dashed ? [6, 4] : [],
    pointStyle: series.symbol ?? (bars ? "rect" : "line"),
    pointRadius: series.symbol ? 3.5 : 0,
  };
}

// Bars come stacked and placed, on an axis that is not one of categories, so they are drawn here.
function barsAndReferences(description) {
  return {
    id: "barsAndReferences",
    beforeDatasetsDraw(chart) {
      const { ctx, chartArea: area, scales: { x, y } } = chart;
      ctx.save();
      description.series.forEach((series, index) => {
        if (series.kind !== "bars" || !chart.isDatasetVisible(index)) {
          return;
        }
        ctx.fillStyle = series.colour;
        for (const point of series.points) {
          const left = x.getPixelForValue(point.x - series.barWidth / 2);
          const right = x.getPixelForValue(point.x + series.barWidth / 2);
          const top = y.getPixelForValue(point.y);
          ctx.fillRect(left + 0.5, top, right - left - 1, y.getPixelForValue(point.base) - top);
        }
      });
      ctx.strokeStyle = Chart.defaults.color;
      ctx.setLineDash([4, 4]);
      ctx.beginPath();
      for (const value of description.x.references) {
        ctx.moveTo(x.getPixelForValue(value), area.top);
        ctx.lineTo(x.getPixelForValue(value), area.bottom);
      }
      for (const value of description.y.references) {
        ctx.moveTo(area.left, y.getPixelForValue(value));
        ctx.lineTo(area.right, y.getPixelForValue(value));
      }
      ctx.stroke();
      ctx.restore();
    },
  };
}

function draw(canvas) {
  const description = JSON.parse(canvas.dataset.chart);
  // Long names take a line of the legend each.
  const longNames = description.series.filter(({ name }) => name?.length > 25).length;
  canvas.parentElement.style.height = `${340 + 22 * longNames}px`;
  new Chart(canvas, {
    type: "scatter",
    data: { datasets: description.series.map(datasetOf) },
    plugins: [barsAndReferences(description)],
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "nearest", intersect: false },
      scales: { x: scaleOf(description.x), y: scaleOf(description.y) },
      plugins: {
        legend: {
          position: "bottom",
          labels: { usePointStyle: true, boxHeight: 7, filter: (item) => item.text },
        },
        tooltip: {
          callbacks: {
            title: (items) => items[0]?.dataset.label,
            label: (item) => item.raw.label ?? "",
          },
        },
      },
    },
  });
}

for (const table of document.querySelectorAll("table")) {
  for (const header of table.tHead.rows[0].cells) {
    header.tabIndex = 0;
    header.addEventListener("click", () => sortBy(header));
    header.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(header));
  }
  if (table.tBodies[0].rows.length >= fewestRowsToFilter) {
    addFilter(table);
  }
}

const pageStyle = getComputedStyle(document.documentElement);
Chart.defaults.color = pageStyle.getPropertyValue("--muted").trim();
Chart.defaults.borderColor = pageStyle.getPropertyValue("--line").trim();
document.querySelectorAll("canvas").forEach(draw);
