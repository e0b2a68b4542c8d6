import type Docker from 'dockerode';

interface SocketAddress {
  readonly address: string;
  readonly port: number;
}

/** A running container that publishes ports. */
export interface Publisher {
  readonly containerId: string;
  /** Differs each time that the container joins its network. */
  readonly attachmentId: string;
  readonly gateway: string;
  readonly ports: readonly {
    readonly protocol: string;
    readonly published: SocketAddress;
    readonly inside: SocketAddress;
  }[];
}

export function publishersAmong(containers: readonly Docker.ContainerInfo[]): Publisher[] {
  return containers.flatMap(({ Id, Ports, NetworkSettings }) => {
    const network = Object.values(NetworkSettings?.Networks ?? {}).find(({ IPAddress }) => IPAddress);
    const published = (Ports ?? []).filter(({ PublicPort }) => PublicPort);
    if (!network || published.length === 0) return [];
    const ports = published.map(({ Type, IP, PublicPort, PrivatePort }) => ({
      protocol: Type,
      published: { address: IP, port: PublicPort },
      inside: { address: network.IPAddress, port: PrivatePort },
    }));
    return [{ containerId: Id, attachmentId: network.EndpointID, gateway: network.Gateway, ports }];
  });
}
