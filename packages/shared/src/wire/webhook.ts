export const webhookFormats = ['ntfy', 'slack', 'discord', 'json'] as const;
export type WebhookFormat = (typeof webhookFormats)[number];

export const alertKinds = ['needs-promotion', 'rollout-failed', 'node-down', 'node-degraded'] as const;
export type AlertKind = (typeof alertKinds)[number];

/** Ours. PUT /v1/webhook/:id */
export interface WireWebhookRequest {
  readonly URL: string;
  /** Needed unless the URL's host tells. */
  readonly Format?: WebhookFormat;
  /** Absent for all. */
  readonly Events?: readonly AlertKind[];
  /** Sent as a bearer token. */
  readonly Token?: string;
}

/** Ours. GET /v1/webhooks. The rest of the URL is a secret. */
export interface WireWebhook {
  readonly Name: string;
  readonly Host: string;
  readonly Format: WebhookFormat;
  readonly Events: readonly AlertKind[];
}
