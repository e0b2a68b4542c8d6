// The HTTP API's shapes are Nomad's: PascalCase, with durations and numeric times in nanoseconds. A field marked
// "ours" is one that Nomad lacks. Wherever a comment names PUT, POST does the same.

export interface Indexed {
  readonly CreateIndex: number;
  readonly ModifyIndex: number;
}

export interface Timed {
  readonly CreateTime: number;
  readonly ModifyTime: number;
}

/** Ours. What something is waiting for or why it stopped, and what to do next. */
export interface WireDiagnosis {
  readonly Summary: string;
  /** Empty when there is nothing to do. */
  readonly Hint: string;
  readonly NeedsOperator: boolean;
}

/** A request with this in its Accept header gets its errors as a `WireError`, and any other as plain text. */
export const errorMediaType = 'application/vnd.roost+json';
