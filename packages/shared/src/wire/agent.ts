// GET /v1/status/leader gives "address:port". GET /v1/status/peers and GET /v1/regions give lists of strings.

/** GET /v1/agent/health */
export interface WireAgentHealth {
  readonly server: { readonly ok: boolean; readonly message: string };
}

/** GET /v1/agent/self */
export interface WireAgentSelf {
  readonly config: {
    readonly NodeName: string;
    readonly Region: string;
    readonly Datacenter: string;
    readonly DevMode: boolean;
    readonly Version: { readonly Version: string };
    readonly Server: { readonly Enabled: boolean };
    readonly UI: { readonly Enabled: boolean; readonly ShowCLIHints: boolean };
    readonly ACL: { readonly Enabled: boolean };
  };
  readonly member: WireMember;
  readonly stats: Readonly<Record<string, Readonly<Record<string, string>>>>;
}

/** GET /v1/agent/members */
export interface WireMembers {
  readonly ServerName: string;
  readonly ServerRegion: string;
  readonly ServerDC: string;
  readonly Members: readonly WireMember[];
}

export interface WireMember {
  /** With the region after it, as in "one.global". */
  readonly Name: string;
  readonly Addr: string;
  readonly Port: number;
  readonly Status: 'alive' | 'failed';
  readonly Tags: Readonly<Record<string, string>>;
  /** Ours. */
  readonly Role: 'leader' | 'voter' | 'standby';
}
