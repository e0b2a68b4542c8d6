/** The indexes of the transactions that made a record and last changed it. */
export interface Stamped {
  readonly createIndex: number;
  readonly modifyIndex: number;
}
