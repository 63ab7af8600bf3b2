import { h } from '../core/dom.js';
import { signIn } from '../core/session.js';
import { code, notice } from '../parts/widgets.js';

const refused =
  'The server did not take that link or token. It may have expired. If the server has restarted, open your link again.';

/** @param {import('../main.js').App} app */
export function signInPage(app) {
  /** @param {any} event */
  function onsubmit(event) {
    event.preventDefault();
    signIn(event.target.elements.token.value);
    app.reopen();
  }

  return h(
    'form.sign-in.panel',
    { onsubmit },
    h('h1', 'Sign in'),
    app.failure && h('div', { role: 'alert' }, notice('bad', refused)),
    h(
      'p',
      'Run ',
      code('tsalps dashboard'),
      ' and open the link that it prints. ',
      code('tsalps demo'),
      ' and ',
      code('tsalps run --listen'),
      ' print their own in a terminal.',
    ),
    h(
      'label.field',
      'Or paste a link or a token',
      h('input', {
        name: 'token',
        type: 'password',
        required: true,
        autocomplete: 'off',
        pattern: '\\s*[!-~]+\\s*',
        title: 'One word of letters, digits and punctuation',
      }),
    ),
    h('button.button.primary', 'Sign in'),
    h('p.faint', 'It is kept in this tab only, until you close it or sign out.'),
  );
}
