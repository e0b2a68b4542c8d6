export const eventTopics = [
  'Job',
  'Allocation',
  'Deployment',
  'Evaluation',
  'Node',
  'NodePool',
  'Service',
  'Variable',
] as const;
export type EventTopic = (typeof eventTopics)[number];

/** One line of GET /v1/event/stream. A heartbeat has neither field. */
export interface WireEvents {
  readonly Index?: number;
  readonly Events?: readonly WireEvent[];
}

export interface WireEvent {
  readonly Topic: EventTopic;
  readonly Type: string;
  readonly Key: string;
  /** Empty for what belongs to the whole cluster. */
  readonly Namespace: string;
  readonly FilterKeys: readonly string[];
  readonly Index: number;
  /** Its one key is the topic. */
  readonly Payload: Readonly<Record<string, unknown>>;
}
