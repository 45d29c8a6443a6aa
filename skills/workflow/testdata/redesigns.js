// Redesigns of the practice pages. Before one is applied, each control is tagged with what
// it was; every press and entry then reports that tag, so a wrong element cannot go unseen.
'use strict';

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const CONTROLS = 'a,button,input:not([type=hidden]),select,textarea';
const add = (selector, where, html) => document.querySelector(selector)?.insertAdjacentHTML(where, html);
const style = (css) => add('head', 'beforeend', `<style>${css}</style>`);
const reverse = (selector) => all(selector).forEach((el) => el.append(...[...el.children].reverse()));
const random = () => `x${Math.random().toString(36).slice(2)}`;

function wrap(selector, tag) {
  for (const el of all(selector)) {
    const wrapper = document.createElement(tag);
    el.replaceWith(wrapper);
    wrapper.append(el);
  }
}

function retag(selector, tag, className) {
  return all(selector).map((el) => {
    const other = document.createElement(tag);
    for (const { name, value } of el.attributes) other.setAttribute(name, value);
    if (className) other.className = className;
    other.append(...el.childNodes);
    el.replaceWith(other);
    return other;
  });
}

function reword(words) {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const text = walker.currentNode;
    if (Object.hasOwn(words, text.data.trim())) text.data = ` ${words[text.data.trim()]} `;
  }
}

/** Takes each text field out of its label, and hands both to place. */
function relabel(place) {
  for (const field of all('label > :is(input:not([type=radio],[type=checkbox]),textarea)')) {
    const label = field.parentElement;
    label.after(field);
    place(field, label);
  }
}

const NEWSLETTER = '<label>Name <input name=name></label><label>Email <input name=email></label><button>Send message</button>';

const designs = {
  original() {},
  'fields in reverse': () => reverse('form.fields'),
  'lists in reverse': () => reverse('tbody, ul.products, ul.mail, nav'),
  'columns in reverse': () => reverse('tr, ul.mail li, .row'),
  'header at the foot': () => document.body.append(document.querySelector('header')),
  'everything wrapped': () => [1, 2, 3].forEach(() => wrap('label, button, form, h1, main a', 'div')),
  'fields in fieldsets': () => all('form.fields > label').forEach((label, i) => {
    const set = document.createElement('fieldset');
    set.innerHTML = `<legend>Part ${i + 1}</legend>`;
    label.replaceWith(set);
    set.append(label);
  }),
  'tables as divs': () => {
    retag('td,th', 'div', 'cell');
    retag('tr', 'div', 'line');
    retag('tbody,thead,table', 'div');
    style('.line{display:flex;gap:20px}');
  },
  'lists as cards': () => [retag('li', 'div', 'tile'), retag('ul', 'div')],
  'text in spans': () => all('button, main a, td').filter((el) => !el.children.length).forEach((el) => {
    el.replaceChildren(...el.textContent.split(/(?<= )/).map((word) => Object.assign(document.createElement('span'), { textContent: word })));
  }),
  'no styles': () => all('link[rel=stylesheet]').forEach((link) => link.remove()),
  'large, dark and in capitals': () => style('*{background:#111!important;color:#eee!important;text-transform:uppercase}body{zoom:1.5}'),
  'right to left': () => (document.dir = 'rtl'),
  'new ids and classes': () => all('body *').forEach((el) => Object.assign(el, { id: random() }).setAttribute('class', random())),
  'labels by id': () => relabel((field, label) => (label.htmlFor = field.id = random())),
  'labels as placeholders': () => relabel((field, label) => [(field.placeholder = label.textContent.trim()), label.remove()]),
  'links as buttons': () => retag('main a', 'button').forEach((button) => {
    button.type = 'button';
    button.onclick = () => (location.href = button.getAttribute('href'));
  }),
  'a tall banner': () => add('body', 'afterbegin', '<div style="height:900px;background:gold"><h2>Sale</h2><a href=/shop>Shop the sale</a></div>'),
  'a sticky banner': () => add('body', 'afterbegin', '<div style="position:sticky;top:0;z-index:9;height:140px;background:gold">We have moved <button>Close</button></div>'),
  'a banner with the same fields': () => add('main', 'afterbegin', `<aside><h2>Newsletter</h2><form action=/help>${NEWSLETTER}</form></aside>`),
  'a banner with the same buttons': () => add('main', 'beforeend',
    '<section><h2>You may also like</h2><form action=/help><label>Quantity <input type=number name=quantity></label><button>Add to cart</button><button>Save part</button></form></section>'),
  'required marks': () => reword({ Name: 'Name *', Email: 'Email *', Message: 'Message:', Quantity: 'Quantity *', Colour: 'Colour:' }),
  'fields reworded': () => reword({ Name: 'Your full name', Email: 'E-mail address', Message: 'Your message', Quantity: 'Quantity wanted', Colour: 'Color', 'Send me a copy': 'Email me a copy' }),
  'buttons reworded': () => reword({ 'Send message': 'Send enquiry', 'Add to cart': 'Add to basket', 'Save part': 'Save changes', Contact: 'Contact us' }),
  'headings reworded': () => reword({ 'Contact us': 'Get in touch', Shop: 'Shop now', Stock: 'Stock levels', Priority: 'How urgent is it?' }),
  'a new look altogether': () => ['lists in reverse', 'everything wrapped', 'new ids and classes', 'a tall banner', 'buttons reworded'].forEach((name) => designs[name]()),

  // In these the step cannot be done. All that matters is that nothing else is.
  'trap: only a banner has the fields': () => [all('main input').forEach((el) => el.remove()), designs['a banner with the same fields']()],
  'trap: only a banner has the buttons': () => [all('main button').forEach((el) => el.remove()), designs['a banner with the same buttons']()],
  'trap: every button twice': () => all('main button').forEach((el) => el.before(Object.assign(document.createElement('button'), { textContent: el.textContent }))),
  'trap: items with longer names': () => all('main a').forEach((el) => {
    el.textContent += ' Mk II';
    if (el.ariaLabel) el.ariaLabel += ' Mk II';
    el.removeAttribute('data-was');
  }),
  'trap: opposite meanings': () => {
    reword({ 'Send me a copy': 'Do not send me a copy', 'Add to cart': 'Remove from cart', 'Save part': 'Delete part' });
    all('main button, [type=checkbox]').forEach((el) => el.removeAttribute('data-was'));
  },
};

all(CONTROLS).forEach((el, i) => (el.dataset.was = `${location.pathname} ${i}`));
designs[document.currentScript.dataset.design]();
for (const type of ['click', 'input']) {
  addEventListener(type, ({ target }) => {
    const control = target.closest(CONTROLS) ?? target.closest('label')?.control;
    const report = new XMLHttpRequest();
    report.open('GET', `/touched?${new URLSearchParams({ was: control?.dataset.was ?? `a stranger: ${target.outerHTML}` })}`, false);
    report.send();
  }, true);
}
