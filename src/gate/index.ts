export { secretsInArguments, wordsOf } from './arguments.ts';
export { rungOf } from './evidence.ts';
export { RECEIPT_FILE, type StampedReceipt, stampedSchema } from './schema.ts';
export { watchSource } from './watch.ts';
export { clearReceipt, writeReceipt } from './write.ts';
