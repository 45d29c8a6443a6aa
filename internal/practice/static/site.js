'use strict';

for (const button of document.querySelectorAll('[data-confirm]')) {
  button.addEventListener('click', (event) => {
    if (!confirm(button.getAttribute('data-confirm') ?? '')) event.preventDefault();
  });
}

for (const select of document.querySelectorAll('form[data-live] select')) {
  select.addEventListener('change', () => select.closest('form')?.requestSubmit());
}
