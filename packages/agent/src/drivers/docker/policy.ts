/** What `plugin "docker"` says beyond the consents. */
export interface DockerPolicy {
  /** In lower case, without cap_. Those of Docker's own that are not named are dropped from every container. */
  readonly allowedCapabilities?: readonly string[];
  readonly allowedRuntimes?: readonly string[];
  /** Patterns for Nomad's labels other than alloc_id. Without any, a container gets them all. */
  readonly extraLabels?: readonly string[];
  readonly collectsImages?: boolean;
  readonly imageDelayMs?: number;
}
