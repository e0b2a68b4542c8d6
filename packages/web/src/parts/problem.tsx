import type { JSX } from 'preact';
import type { ApiError } from '../data/api.ts';

export function Problem({ error }: { readonly error: ApiError }): JSX.Element {
  return (
    <div class="notice bad" role="alert">
      {[error.wire, ...error.wire.Others].map(({ Message, Hint }) => (
        <p key={Message}>
          <strong>{Message}</strong> {Hint}
        </p>
      ))}
    </div>
  );
}
