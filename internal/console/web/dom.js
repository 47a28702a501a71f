// Building and updating elements. Strings only ever become text nodes or attribute values.

const handlers = ['onclick', 'oninput', 'onchange', 'onsubmit'];

// h makes an element, as in h('td.num', {title}, 3). False and null children and attributes are left out.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(' ');
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (handlers.includes(name)) element[name] = value;
      else if (name === 'class') element.className = `${element.className} ${value || ''}`.trim();
      else if (present(value)) element.setAttribute(name, value === true ? '' : value);
    }
  }
  for (const child of children.flat(Infinity)) {
    if (present(child) && child !== '') element.append(child);
  }
  return element;
}

const present = (value) => value !== false && value !== null && value !== undefined;

// update makes the container show the content. It keeps the elements that are there,
// so that focus, typing, selection and a screen reader's place survive a refresh.
export function update(container, content) {
  const focused = document.activeElement;
  const hadFocus = container.contains(focused);
  patchChildren(container, h('div', content));
  if (hadFocus && document.activeElement !== focused) {
    // A row that moves to another group is built anew, so look for the same link.
    const twin = focused.isConnected ? focused : [...container.querySelectorAll('a')].find((a) => a.href === focused.href);
    (twin ?? container).focus({ preventScroll: true });
  }
}

// Siblings that come and go need a data-key. Others pair up by their order within a tag and class.
function byIdentity(parent) {
  const nodes = new Map();
  const counts = new Map();
  for (let node = parent.firstChild; node; node = node.nextSibling) {
    const kind = `${node.nodeName} ${node.getAttribute?.('data-key') ?? node.classList?.[0]}`;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    nodes.set(`${kind} ${counts.get(kind)}`, node);
  }
  return nodes;
}

function patchChildren(parent, model) {
  const have = byIdentity(parent);
  const want = byIdentity(model);
  for (const [id, node] of have) {
    if (!want.has(id)) node.remove();
  }
  let place = parent.firstChild;
  for (const [id, wanted] of want) {
    const node = have.has(id) ? patch(have.get(id), wanted) : wanted;
    if (node === place) place = place.nextSibling;
    else parent.insertBefore(node, place);
  }
}

function patch(node, model) {
  if (node.nodeType === Node.TEXT_NODE) {
    if (node.data !== model.data) node.data = model.data;
    return node;
  }
  for (const name of node.getAttributeNames()) {
    if (!model.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  for (const name of handlers) {
    if (node[name] !== model[name]) node[name] = model[name];
  }
  patchChildren(node, model);
  return node;
}
