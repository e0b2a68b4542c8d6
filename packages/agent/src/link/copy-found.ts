/** A server has found another agent at work under this one's identity, and that one keeps it. */
export class CopyFound extends Error {
  readonly nodeName: string;
  readonly isSameHost: boolean;

  constructor({ nodeName, isSameHost }: { readonly nodeName: string; readonly isSameHost: boolean }) {
    super(`another agent is the node "${nodeName}"`);
    this.nodeName = nodeName;
    this.isSameHost = isSameHost;
  }
}
