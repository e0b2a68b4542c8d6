/** The answer to `PUT /v1/operator/snapshot`. */
export interface WireRestoreResponse {
  readonly Index: number;
  /** What the operator must know or do next. */
  readonly Notices: readonly string[];
}
