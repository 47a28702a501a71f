// The tab with the spec beside what AWS shows.

import { get } from './api.js';
import { h } from './dom.js';
import { sentence, valueText } from './format.js';
import { actor, badge, card, empty, none, table, when } from './parts.js';

export function fieldsTab(page, path) {
  let fields;
  let all = false;

  function onchange(event) {
    all = event.target.checked;
    page.draw();
  }

  return {
    title: 'Desired and observed',
    async load() {
      const latest = await get(`${path}/fields`);
      return () => { fields = latest; };
    },
    render(status) {
      if (!fields) return empty('Loading…');
      const planned = new Set(status.steps.filter((s) => s.state !== 'done').flatMap((s) => s.changes ?? []).map((c) => c.path));
      const weight = (f) => (f.drift ? 0 : 2 - planned.has(f.path));
      const shown = fields.filter((f) => all || f.desired || weight(f) < 2).sort((a, b) => weight(a) - weight(b));
      return card('Desired and observed',
        h('label', h('input', { id: 'unmanaged', type: 'checkbox', checked: all, onchange }), 'Show fields that the spec leaves alone'),
        h('div.fields', table('Fields', ['Field', 'Desired', 'Observed', 'Difference'], h('tbody', shown.map((f) => row(f, planned.has(f.path), status.now))))));
    },
  };
}

const value = (json) => (json ? valueText(JSON.parse(json)) : none());

function row(f, planned, now) {
  return h('tr', { 'data-key': f.path, class: f.drift && 'drifted' },
    h('th.mono', { scope: 'row' }, f.path),
    h('td.mono', h('div.value', value(f.desired))),
    h('td.mono', h('div.value', value(f.observed))),
    h('td', f.drift ? drift(f.drift, now) : planned && badge('In the plan', 'busy')));
}

function drift(d, now) {
  return [badge('Drift', 'warn'), 'by ', actor(d.actor), ', ', when(d.time, now), h('p.muted', `Policy: ${d.policy}. `, sentence(d.note))];
}
