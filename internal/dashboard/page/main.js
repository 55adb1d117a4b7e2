// The page's state, its polling, and what each button and key does.

import * as api from "./api.js";
import { byId, h, show } from "./dom.js";
import { inspectorView } from "./inspector.js";
import { grouped, isLive, listView, nameOf } from "./list.js";
import { overviewView, problemsView } from "./overview.js";
import { allowDragging, Plan } from "./plan.js";
import { timelineView } from "./timeline.js";

const POLL_MS = 500;

let entries = [];
let current = null; // { entry, live, plan }; the plan has the profile
let refreshes = 0;
const notices = { polling: "", action: "" };

function notify(kind, text) {
  notices[kind] = text && `${text[0].toUpperCase()}${text.slice(1)}.`;
  show(byId("notice"), Object.values(notices).map((notice) => notice !== "" && h("p.banner.bad", null, notice)));
}

// Until the viewer picks a query, the page follows the newest.
async function refresh() {
  const mine = ++refreshes;
  try {
    const listed = Object.values(grouped(await api.list())).flat();
    const key = location.hash.slice(1);
    const kept = current && key === current.entry.key && !current.live && current.entry; // even once the engine has forgotten it
    const entry = listed.find((each) => each.key === key) || kept || listed[0];
    const same = entry?.key === current?.entry.key;
    const profile = entry && (!same || current.live) && (await api.profile(entry.key));
    if (mine !== refreshes) return;
    entries = listed;
    if (profile) {
      const live = isLive({ ...entry, state: profile.state });
      current = { entry, live, plan: same ? current.plan : new Plan() };
      current.plan.update(profile, live);
      draw();
    }
    drawList();
    notify("polling", "");
  } catch (error) {
    if (mine === refreshes) notify("polling", error.message);
  }
}

function drawList() {
  const focused = document.activeElement;
  show(byId("queries"), listView(entries, current?.entry.key));
  if (!focused.isConnected) byId(focused.id)?.focus(); // it has moved to another heading
  byId("welcome").hidden = current !== null;
}

function draw() {
  if (!current) return;
  const { entry, plan } = current;
  const inPlan = byId("plan").contains(document.activeElement);
  document.title = `${nameOf(entry)}, ${plan.profile.state} · Tailrace`;
  byId("query").hidden = false;
  show(byId("overview"), overviewView(entry, plan.profile));
  plan.draw();
  show(byId("inspector"), plan.selected && inspectorView(plan.profile, plan.selected));
  show(byId("problems"), problemsView(plan.profile));
  show(byId("timeline"), timelineView(plan.profile, plan.chosen));
  byId("timeline").hidden = plan.profile.stages.length === 0;
  if (inPlan && !byId("plan").contains(document.activeElement)) plan.focus();
}

/** Keeps the page on this query, for a viewer who has begun to work with it. */
const pin = () => history.replaceState(null, "", `#${current.entry.key}`);

const onQuery = (action) => (...args) => {
  if (!current) return;
  pin();
  return action(current, ...args);
};

const onPlan = (change, thenFocus) => onQuery(({ plan }, ...args) => {
  if (!plan.selected) return;
  change(plan, ...args);
  draw();
  if (thenFocus) plan.focus();
});

function step(by) {
  const next = entries[entries.findIndex((entry) => entry.key === (location.hash.slice(1) || current?.entry.key)) + by];
  if (!next) return;
  location.hash = next.key;
  byId(`entry-${next.key}`).focus();
}

const actions = {
  next: () => step(1),
  previous: () => step(-1),
  plan: onPlan(() => {}, true),
  move: onPlan((plan, key) => plan.move(key), true),
  box: onPlan((plan, id) => plan.open(id), true),
  operator: onPlan((plan, id) => plan.choose(id), true),
  unfold: onPlan((plan) => plan.toggleFolds()),
  zoomIn: onPlan((plan) => plan.zoom(1.25)),
  zoomOut: onPlan((plan) => plan.zoom(0.8)),
  fit: onPlan((plan) => plan.zoom()),
  save: onQuery(({ entry }) => api.download(entry.key, "", `query-${entry.id}.json`)),
  export: onQuery(({ entry }) => api.download(entry.key, "/trace", `query-${entry.id}.trace.json`)),
  cancel: onQuery(({ entry, live }) => {
    if (!live) return;
    byId("question").textContent = `Cancel query ${entry.id}?`;
    byId("confirm").dataset.key = entry.key;
    byId("confirm").showModal();
  }),
  async reallyCancel() {
    actions.close();
    await api.cancel(byId("confirm").dataset.key);
  },
  open: () => byId("file").click(),
  async upload(files) {
    for (const file of files) {
      location.hash = await api.upload(file).catch((error) => {
        throw new Error(`cannot open ${file.name}: ${error.message}`);
      });
    }
  },
  theme() {
    const dark = (localStorage.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light")) === "dark";
    document.documentElement.dataset.theme = localStorage.theme = dark ? "light" : "dark";
  },
  help: () => byId("help").showModal(),
  close: () => document.querySelector("dialog[open]").close(),
};

const KEYS = {
  j: "next", k: "previous", p: "plan", a: "unfold", "+": "zoomIn", "=": "zoomIn", "-": "zoomOut", 0: "fit",
  c: "cancel", o: "open", s: "save", e: "export", t: "theme", "?": "help",
};

async function perform(action, ...args) {
  notify("action", "");
  try {
    await actions[action](...args);
  } catch (error) {
    notify("action", error.message);
  }
}

addEventListener("click", (event) => {
  const data = event.target.closest("[data-do], [data-box], [data-operator]")?.dataset;
  if (data?.do) perform(data.do);
  else if (data?.box) perform("box", Number(data.box));
  else if (data?.operator) perform("operator", Number(data.operator));
});

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  const box = event.target.dataset.box;
  if (box && event.key.startsWith("Arrow")) perform("move", event.key);
  else if (box && ["Enter", " "].includes(event.key)) perform("box", Number(box));
  else if (KEYS[event.key]) perform(KEYS[event.key]);
  else return;
  event.preventDefault();
});

byId("file").addEventListener("change", ({ target }) => {
  perform("upload", [...target.files]);
  target.value = ""; // so that the same file can be chosen again
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  perform("upload", [...event.dataTransfer.files]);
});
addEventListener("hashchange", () => {
  api.takeToken();
  refresh();
});
addEventListener("resize", draw);
allowDragging(byId("plan"));
if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;

api.takeToken();
for (;;) {
  if (!document.hidden) await refresh();
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}
