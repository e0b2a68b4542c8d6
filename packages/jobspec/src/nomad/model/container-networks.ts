import { isIP } from 'node:net';
import type { ContainerNetwork } from '@roost/shared/driver-config';
import { nonEmpty, withoutUndefined } from '../../optional.ts';
import type { Block } from './block.ts';
import {
  configBlock,
  configBlocks,
  configFlag,
  configText,
  configTexts,
  readNamedDriver,
  requiredConfigText,
} from './config-values.ts';

export function readContainerNetworks(config: Block): ContainerNetwork[] | undefined {
  const names = new Set<string>();
  const networks = nonEmpty(configBlocks(config, 'network').map((block) => readNetwork(block, names)));
  if (networks && configText(config, 'network_mode'))
    config.invalid('network_mode', 'cannot go with a network block.', 'Remove one of them.');
  return networks;
}

function readNetwork(block: Block, taken: Set<string>): ContainerNetwork {
  const name = requiredConfigText(block, 'name', 'Name the Docker network.');
  block.setTitle('network', name);
  if (taken.has(name)) block.invalid('name', 'is also that of an earlier network.', 'Merge the two.');
  taken.add(name);
  const network = withoutUndefined({
    name,
    aliases: configTexts(block, 'aliases') ?? [],
    mustExist: configFlag(block, 'must_exist'),
    driver: readNamedDriver(configBlock(block, 'driver_config'), 'bridge'),
    isInternal: configFlag(block, 'internal'),
    hasIpv6: configFlag(block, 'ipv6'),
    subnets: nonEmpty(configBlocks(block, 'subnet').map(readSubnet)),
    ipv4Address: readAddress(block, 'ipv4_address', 4),
    ipv6Address: readAddress(block, 'ipv6_address', 6),
  });
  block.finish();
  return network;
}

function readSubnet(block: Block): NonNullable<ContainerNetwork['subnets']>[number] {
  const subnet = withoutUndefined({
    cidr: readRange(block, 'cidr') ?? block.invalid('cidr', 'is missing.') ?? '',
    gateway: readAddress(block, 'gateway'),
    range: readRange(block, 'range'),
  });
  block.finish();
  return subnet;
}

function readAddress(block: Block, key: string, family?: 4 | 6): string | undefined {
  const address = configText(block, key);
  if (address === undefined || address.includes('${')) return address;
  const isValid = family ? isIP(address) === family : isIP(address) > 0;
  return isValid ? address : block.expected(key, `an IP${family ? `v${family}` : ''} address`);
}

function readRange(block: Block, key: string): string | undefined {
  const range = configText(block, key);
  if (range === undefined || range.includes('${')) return range;
  const [, address = '', bits] = /^(.*)\/(\d+)$/.exec(range) ?? [];
  const isValid = isIP(address) > 0 && Number(bits) <= (isIP(address) === 4 ? 32 : 128);
  return isValid ? range : block.expected(key, 'a range of addresses such as "172.20.0.0/24"');
}
