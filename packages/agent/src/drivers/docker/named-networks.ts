import { BlockList, isIPv4 } from 'node:net';
import type { ContainerNetwork, DockerConfig } from '@roost/shared/driver-config';
import { messageOf, RoostError } from '@roost/shared/errors';
import type { Launch, TaskRef } from '../driver.ts';
import { taskKeyOf } from '../task-key.ts';
import { endpointSettingsOf } from './container-network.ts';
import { findContainer, listContainers } from './containers.ts';
import { type Engine, EngineRefusal, isRefusal } from './engine.ts';
import { nodeLabel } from './labels.ts';
import { Turns } from './turns.ts';

interface Network {
  readonly Id: string;
  readonly Name: string;
  readonly Driver: string;
  readonly Internal: boolean;
  readonly IPAM?: { readonly Config?: readonly { readonly Subnet?: string }[] | null };
}

/** The user-defined networks that tasks name. One that exists is used, whoever made it; only our own are removed. */
export class NamedNetworks {
  readonly #nodeId: string;
  /** An engine before 25 can give two networks one name when it is asked twice at once. */
  readonly #turns = new Turns();
  /** By task, whose container may not exist yet. */
  readonly #claims = new Map<string, readonly string[]>();
  #mayHaveUnused = true;

  constructor(nodeId: string) {
    this.#nodeId = nodeId;
  }

  /** Resolves with their ids. */
  async ensure(engine: Engine, launch: Launch<DockerConfig>, signal: AbortSignal): Promise<string[]> {
    const { networks = [] } = launch.config;
    const names = networks.map(({ name }) => name);
    if (names.length > 0) this.#claims.set(taskKeyOf(launch), names);
    const ensureOne = async (wanted: ContainerNetwork): Promise<string> => {
      const found = await findNetwork(engine, wanted.name, signal);
      return found ? adopt(found, wanted) : this.#make(engine, wanted, launch.hostAddress, signal);
    };
    return Promise.all(networks.map((wanted) => this.#turns.take(wanted.name, () => ensureOne(wanted))));
  }

  /** A container is created on its first network alone, since an API before 1.44 takes no more. */
  async connectRest(engine: Engine, id: string, { networks = [] }: DockerConfig, signal: AbortSignal): Promise<void> {
    if (networks.length < 2) return;
    const joined = (await findContainer(engine, id, signal))?.NetworkSettings.Networks ?? {};
    for (const network of networks.slice(1).filter(({ name }) => !Object.hasOwn(joined, name))) {
      const body = { Container: id, EndpointConfig: endpointSettingsOf(network) };
      await engine.call({ method: 'POST', path: `${pathOf(network.name)}/connect`, body }, signal);
    }
  }

  release(task: TaskRef, hadNetworks: boolean): void {
    if (this.#claims.delete(taskKeyOf(task)) || hadNetworks) this.#mayHaveUnused = true;
  }

  /** The engine would remove a network that only stopped containers are on, and they could not start again. */
  async sweep(engine: Engine, signal: AbortSignal): Promise<void> {
    if (!this.#mayHaveUnused) return;
    this.#mayHaveUnused = false;
    try {
      const query = { filters: { label: [`${nodeLabel}=${this.#nodeId}`] } };
      const own = (await engine.find<Network[]>({ path: '/networks', query }, signal)) ?? [];
      const containers = own.length > 0 ? await listContainers(engine, [], signal) : [];
      const used = containers.flatMap(({ NetworkSettings }) => Object.keys(NetworkSettings?.Networks ?? {}));
      for (const { Id, Name } of own.filter((network) => !used.includes(network.Name))) {
        await this.#turns.take(Name, async () => {
          if ([...this.#claims.values()].flat().includes(Name)) return;
          await engine.find({ method: 'DELETE', path: pathOf(Id) }, signal);
        });
      }
    } catch (error) {
      this.#mayHaveUnused = true;
      throw error;
    }
  }

  async #make(engine: Engine, wanted: ContainerNetwork, hostAddress: string, signal: AbortSignal): Promise<string> {
    const { name, driver, subnets = [] } = wanted;
    if (wanted.mustExist) {
      const fix = `Make it with "docker network create ${name}", or start what provides it.`;
      throw new RoostError('not-found', `The external network "${name}" does not exist on this node. ${fix}`);
    }
    const clash = (driver?.name || 'bridge') === 'bridge' && subnets.find(({ cidr }) => covers(cidr, hostAddress));
    if (clash) {
      const why = `its subnet ${clash.cidr} holds the node's address ${hostAddress}, and would cut the node off`;
      throw new RoostError('invalid', `Cannot make the network "${name}": ${why}. Choose another subnet.`);
    }
    const Config = subnets.map(({ cidr, gateway, range }) => ({ Subnet: cidr, Gateway: gateway, IPRange: range }));
    const body = {
      Name: name,
      CheckDuplicate: true,
      Driver: driver?.name || undefined,
      Options: driver?.options,
      Internal: wanted.isInternal,
      EnableIPv6: wanted.hasIpv6,
      IPAM: Config.length > 0 ? { Driver: 'default', Config } : undefined,
      Labels: { [nodeLabel]: this.#nodeId },
    };
    try {
      return (await engine.call<Network>({ method: 'POST', path: '/networks/create', body }, signal)).Id;
    } catch (error) {
      if (!(error instanceof EngineRefusal)) throw error;
      const theirs = isRefusal(error, 409) && (await findNetwork(engine, name, signal));
      if (theirs) return adopt(theirs, wanted);
      throw new RoostError('conflict', `Cannot make the network "${name}": ${messageOf(error)}`, { cause: error });
    }
  }
}

/** The engine also takes a name such as "db" for the start of another network's id. */
async function findNetwork(engine: Engine, name: string, signal: AbortSignal): Promise<Network | undefined> {
  const found = await engine.find<Network>({ path: pathOf(name) }, signal);
  return found?.Name === name ? found : undefined;
}

/** A network cannot be changed, so one that lacks what is asked for is an error. IPv6 has too many spellings to judge. */
function adopt(found: Network, { name, mustExist, driver, isInternal, subnets = [] }: ContainerNetwork): string {
  const has = (cidr: string): boolean => found.IPAM?.Config?.some(({ Subnet }) => Subnet === cidr) ?? false;
  const [difference] = [
    ...(driver?.name && driver.name !== found.Driver ? [`has the driver ${found.Driver}, not ${driver.name}`] : []),
    ...(isInternal && !found.Internal ? ['is not internal'] : []),
    ...subnets.filter(({ cidr }) => !cidr.includes(':') && !has(cidr)).map(({ cidr }) => `lacks the subnet ${cidr}`),
  ];
  if (mustExist || !difference) return found.Id;
  const fix = `Give it a new name, or stop what uses it and run "docker network rm ${name}".`;
  throw new RoostError('conflict', `The network "${name}" exists on this node, and ${difference}. ${fix}`);
}

function covers(cidr: string, address: string): boolean {
  const [base = '', bits] = cidr.split('/');
  if (!isIPv4(base) || !/^([12]?\d|3[0-2])$/.test(bits ?? '')) return false;
  const subnet = new BlockList();
  subnet.addSubnet(base, Number(bits));
  return subnet.check(address);
}

function pathOf(name: string): string {
  return `/networks/${encodeURIComponent(name)}`;
}
