import './styles/theme.css';
import './styles/base.css';
import './styles/parts.css';
import './styles/table.css';
import { render } from 'preact';
import { startSession } from './data/session.ts';
import { App } from './shell/app.tsx';
import { allowLibraryStyles } from './shell/style-nonce.ts';

allowLibraryStyles();
void startSession(takeOneTimeSecret());
// A link that is opened in a tab which already shows the UI changes only the fragment.
window.addEventListener('hashchange', () => location.hash.startsWith('#ott=') && location.reload());
render(<App />, document.getElementById('app') ?? document.body);

/** `roost ui` puts it in the fragment, and Nomad's CLI in the query. It must not stay in the address bar. */
function takeOneTimeSecret(): string | undefined {
  const url = new URL(location.href);
  const secret = new URLSearchParams(url.hash.slice(1)).get('ott') ?? url.searchParams.get('ott');
  if (!secret) return undefined;
  url.searchParams.delete('ott');
  history.replaceState(null, '', url.pathname + url.search);
  return secret;
}
