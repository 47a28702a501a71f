// Chooses the view that the address names, and keeps it fresh.
//
// A view has a title, `every` (seconds between loads), load() and render(), and
// may have follow(), which takes a change of address within the same view.

import { signIn } from './api.js';
import { clusterView } from './cluster.js';
import { h, update } from './dom.js';
import { fleetView } from './fleet.js';
import { sentence } from './format.js';
import { listenForKeys } from './keys.js';
import { badge, empty } from './parts.js';
import { rolloutView, rolloutsView } from './rollouts.js';

const [main, errorBar, live, dialog] = ['view', 'error', 'live', 'dialog'].map((id) => document.getElementById(id));

let about;
let view;
let place;
let loaded = false;
let loads = 0;
let timer;

const page = { draw, refresh };

function draw() {
  if (loaded) update(main, view.render());
}

async function refresh() {
  if (!view) return;
  clearTimeout(timer);
  const turn = ++loads;
  let failure;
  // load returns a function that takes the data in, so that a late answer changes nothing.
  const takeIn = await view.load().catch((error) => { failure = error; });
  if (turn !== loads) return;
  if (failure?.status === 401) {
    lock();
    return;
  }
  update(errorBar, failure && h('p', sentence(failure.message), loaded && h('span.muted', ' What is shown may be out of date.')));
  if (takeIn) {
    takeIn();
    loaded = true;
    draw();
  } else if (!loaded) {
    update(main, [h('h1', view.title), empty(h('a', { href: '#/clusters' }, 'Back to the fleet'))]);
  }
  timer = setTimeout(tick, 1000 * (about.simulated ? 2 : view.every));
}

// A hidden page makes no calls, as each is billed.
function tick() {
  if (live.checked && !document.hidden) refresh();
}

function lock(error) {
  clearTimeout(timer);
  loads++;
  view = place = about = undefined;
  loaded = false;
  update(errorBar, error && error.status !== 401 && h('p', error.message));
  update(main, h('div.locked', h('h1', 'This page needs its key'),
    h('p', 'Open the link that ', h('code', 'eksward console'), ' printed in your terminal. Each run has its own.')));
}

function choose(section, name) {
  if (section === 'rollouts') return name ? rolloutView(page, name) : rolloutsView();
  return name ? clusterView(page, name) : fleetView(page);
}

async function navigate() {
  if (!about || location.hash.startsWith('#key=')) {
    try {
      about = await signIn();
    } catch (error) {
      lock(error);
      return;
    }
    update(document.getElementById('deployment'), about.simulated ? badge('Simulated: a sample fleet, not AWS', 'warn') : about.deployment);
  }
  const [path, query] = location.hash.split('?');
  const [, section = 'clusters', name, tab] = path.split('/');
  dialog.close();
  if (place !== `${section}/${name}`) enter(section, name);
  view.follow?.({ tab, query: new URLSearchParams(query) });
  draw();
  refresh();
}

function enter(section, name) {
  const first = !place;
  place = `${section}/${name}`;
  view = choose(section, name && encodeURIComponent(name));
  loaded = false;
  document.title = `${view.title} · eksward`;
  for (const link of document.querySelectorAll('[data-section]')) {
    link.setAttribute('aria-current', link.dataset.section === section ? 'page' : 'false');
  }
  errorBar.replaceChildren();
  main.replaceChildren(empty('Loading…'));
  main.setAttribute('aria-label', view.title);
  if (!first) main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

addEventListener('hashchange', navigate);
document.addEventListener('visibilitychange', tick);
live.addEventListener('change', tick);
document.getElementById('skip').addEventListener('click', () => main.focus());
listenForKeys();
navigate();
