/** PUT /v1/acl/token/onetime */
export interface WireOneTimeToken {
  readonly Index: number;
  readonly OneTimeToken: { readonly OneTimeSecretID: string; readonly AccessorID: string; readonly ExpiresAt: string };
}
