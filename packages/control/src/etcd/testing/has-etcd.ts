import { messageOf } from '@roost/shared/errors';
import { findEtcd } from '../binary.ts';

/** For `describe.skipIf(!(await hasEtcd()))`. With ROOST_REQUIRE_ETCD set, a missing etcd fails the tests instead. */
export async function hasEtcd() {
  try {
    await findEtcd();
    return true;
  } catch (error) {
    if (process.env.ROOST_REQUIRE_ETCD) throw error;
    process.stderr.write(`SKIPPING the tests that need etcd. ${messageOf(error)}\n`);
    return false;
  }
}
