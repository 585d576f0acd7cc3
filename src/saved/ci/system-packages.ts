import { normaliseName } from '../../project/index.ts';

/** The common packages that conda or a distribution calls something else than PyPI does. */
const RENAMED = new Map(
  `yaml:pyyaml dateutil:python-dateutil tz:pytz pil:pillow bs4:beautifulsoup4 attr:attrs jwt:pyjwt openssl:pyopenssl
   sklearn:scikit-learn skimage:scikit-image zmq:pyzmq serial:pyserial dotenv:python-dotenv git:gitpython
   markdown-it:markdown-it-py nacl:pynacl socks:pysocks magic:python-magic slugify:python-slugify
   matplotlib-base:matplotlib seaborn-base:seaborn dask-core:dask pytorch:torch pytables:tables python-tzdata:tzdata
   msgpack-python:msgpack brotli-python:brotli python-build:build python-fastjsonschema:fastjsonschema
   python-graphviz:graphviz redis-py:redis docker-py:docker`
    .split(/\s+/)
    .map((pair) => pair.split(':') as [string, string]),
);
const NOT_A_PACKAGE =
  /^(?:python|python-abi|icu|lib.*|all|all-dev|dev|devel|base|minimal|venv|tk|gdbm|distutils|lib2to3|pkg-resources|rpm-.*)$|-(?:lib|libs|data|doc|dbg|whl|wheel|dev|devel|macros)$/;

const NAME = /([a-z\d][\w.-]{0,100})/.source;
/** A conda build for Python begins with `py`, and `conda list` gives pip's packages the build `pypi_0`. */
const CONDA_ROW = new RegExp(`^(?:([-+]) )?${NAME} +(\\d[\\w.!+]{0,40}) +py(pi_0|[\\dh_]\\w*)(?: |$)`);
const CONDA_PLAN = new RegExp(
  `^${NAME} +(?:\\S{1,200} --> )?(?:\\S{1,200}::)?(?:[\\w.~-]{1,100}-)?(\\d[\\w.!+]{0,40})-py[\\dh_]\\w*(?: None)?$`,
);
const APT =
  /^Setting up python3-([a-z\d][a-z\d.+-]{0,100})(?::\w+)? \((?:\d+:)?(\d[\d.]{0,30}(?:\.post\d+)?)(?:\+(?:dfsg|ds|repack)[\d.]*)?(?:-[\w.+~]+)?\)/;
const RPM =
  /(?:^|[Ii]nstalling[ :]+|cumulate |keeping )python3\d{0,2}-([A-Za-z][\w.-]{0,100}?)(?:-| +(?:noarch|x86_64|aarch64|ppc64le|s390x) +)(?:\d+:)?(\d[\d.]{0,30})-\d[\w.]{0,40}(?: |$)/;

interface SystemPackage {
  name: string;
  /** None for one that is taken away. */
  version?: string;
  from: 'conda' | 'distribution' | 'pip';
}

/** A Python package in a line of conda, mamba, apt, dnf or zypper. A snapshot or a patched version is left out. */
export function readSystemPackage(line: string): SystemPackage | undefined {
  if (line.length > 400 || !line.includes('py')) return undefined;
  const [, sign, listed, listedVersion, build] = CONDA_ROW.exec(line) ?? [];
  if (listed && build === 'pi_0') return { name: listed, version: listedVersion, from: 'pip' };
  if (listed) return named(listed, sign === '-' ? undefined : listedVersion, 'conda');
  const [, planned, plannedVersion] = CONDA_PLAN.exec(line) ?? [];
  if (planned) return named(planned, plannedVersion, 'conda');
  const [, name, version] = APT.exec(line) ?? RPM.exec(line) ?? [];
  return name ? named(name, version, 'distribution') : undefined;
}

function named(written: string, version: string | undefined, from: SystemPackage['from']): SystemPackage | undefined {
  const name = normaliseName(written);
  return NOT_A_PACKAGE.test(name) ? undefined : { name: RENAMED.get(name) ?? name, version, from };
}
