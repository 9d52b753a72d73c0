// The server writes times in UTC. This puts them in the reader's zone.
const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const date = { month: "short", day: "numeric" };
const format = (options) => new Intl.DateTimeFormat("en-US", options);
const formats = {
  clock: format({ ...clock, second: "2-digit" }),
  date: format({ ...date, ...clock, second: "2-digit" }),
  year: format({ ...date, ...clock, year: "numeric" }),
  stamp: format({ ...date, ...clock, year: "numeric", timeZoneName: "short" }),
  full: format({ ...date, ...clock, weekday: "short", year: "numeric", second: "2-digit", timeZoneName: "short" }),
};

function localise(root) {
  for (const time of root.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    const show = "year" in time.dataset ? "year" : time.dataset.show;
    time.title = formats.full.format(at);
    if (show) time.textContent = formats[show].format(at);
  }
  for (const title of root.querySelectorAll("title[data-from]")) {
    title.textContent = formats.stamp.format(new Date(title.dataset.from)) + title.dataset.words;
  }
}

localise(document);
