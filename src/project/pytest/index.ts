export { type Argument, afterPytest, readArguments, reportPaths, secretsInArguments, wordsOf } from './arguments.ts';
export {
  configuresPytest,
  PYTEST_CONFIG_FILES,
  pytestSection,
  readSuiteSettings,
  type SuiteSettings,
  suiteSettings,
  testSettings,
  withTestSettingsOf,
} from './config.ts';
