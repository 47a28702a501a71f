// Shortcuts. Everything also works with Tab and Enter alone.

export function listenForKeys() {
  document.addEventListener('keydown', (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector('dialog[open]')) return;
    const target = destination(event.key, event.target);
    if (target) {
      event.preventDefault();
      target.focus();
    }
  });
}

function destination(key, from) {
  const typing = from.matches('input[type=search]');
  const onRow = from.matches('[data-row]');
  if (key === '/' && !typing) return document.getElementById('filter');
  if (!onRow && !(typing && key === 'ArrowDown')) return null;
  const rows = [...document.querySelectorAll('[data-row]')];
  const at = rows.indexOf(from);
  return { ArrowDown: rows[at + 1], ArrowUp: rows[at - 1], Home: rows[0], End: rows.at(-1) }[key];
}
