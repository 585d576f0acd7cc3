import { findPython } from '../../scripts/python.ts';

export default async function setup() {
  process.env.TWINRUN_TEST_PYTHON = await findPython();
}
