import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { ApiError } from '../data/api.ts';
import { signIn } from '../data/session.ts';
import { Command } from '../parts/command.tsx';
import { Logo } from './logo.tsx';

export function SignIn({ error }: { readonly error?: ApiError }): JSX.Element {
  const [secret, setSecret] = useState('');
  useEffect(() => {
    document.title = 'Sign in · Roost';
  }, []);
  const submit = (event: Event): void => {
    event.preventDefault();
    void signIn(secret.trim());
  };
  return (
    <main class="gate card stack">
      <h1 class="row">
        <Logo /> Sign in to Roost
      </h1>
      {error && (
        <p class="notice bad" role="alert">
          {error.message}
        </p>
      )}
      <p>For a link that signs you in, run this on a server, or wherever the command line is set up:</p>
      <Command>roost ui</Command>
      <form class="stack" onSubmit={submit}>
        <label class="field">
          Or paste a token
          <input
            type="password"
            required
            pattern="\s*[!-~]+\s*"
            title="A token has no spaces or accents."
            autocomplete="current-password"
            value={secret}
            onInput={(event) => setSecret(event.currentTarget.value)}
          />
        </label>
        <p class="muted">
          Use one from <code>roost token create</code>, or <code>admin.token</code> in the server's data directory.
        </p>
        <button type="submit" class="primary">
          Sign in
        </button>
      </form>
      <details class="muted">
        <summary>Did the browser warn about the certificate?</summary>
        The cluster has its own certificate authority. Import <code>ca.pem</code>, from the server's data directory, as
        an authority in your browser's or system's certificate settings.
      </details>
    </main>
  );
}
