/** PUT /v1/search with `{ Prefix, Context }`. Both maps are by context: jobs, allocs, deployment, evals or nodes. */
export interface WireSearchResponse {
  readonly Matches: Readonly<Record<string, readonly string[]>>;
  readonly Truncations: Readonly<Record<string, boolean>>;
}
