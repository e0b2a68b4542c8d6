import './shell.css';
import type { JSX } from 'preact';
import { LocationProvider } from 'preact-iso';
import { session } from '../data/session.ts';
import { useStore } from '../data/store.ts';
import { Problem } from '../parts/problem.tsx';
import { Frame } from './frame.tsx';
import { SignIn } from './sign-in.tsx';

export function App(): JSX.Element | null {
  const current = useStore(session);
  switch (current.kind) {
    case 'checking':
      return null;
    case 'unreachable':
      return (
        <main class="gate card stack">
          <h1>Waiting for the server</h1>
          <Problem error={current.error} />
          <p class="muted">This page keeps trying.</p>
        </main>
      );
    case 'signed-out':
      return <SignIn error={current.error} />;
    case 'signed-in':
      return (
        <LocationProvider scope="/ui/">
          <Frame key={current.self.AccessorID} self={current.self} />
        </LocationProvider>
      );
  }
}
