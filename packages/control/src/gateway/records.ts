/** What the gateway knows of a node, beyond whether it is ready or down. */
export interface Attendance {
  /**
   * It fell silent together with most other nodes, so it is not called down yet and its work stays. There is no
   * `untilMs` while no node at all is in touch.
   */
  readonly awaited?: { readonly untilMs?: number };
  /** The latest time that an agent with a copy of its data directory was turned away. */
  readonly lastCopy?: { readonly atMs: number; readonly address: string };
}
