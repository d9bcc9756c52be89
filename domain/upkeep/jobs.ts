export { rebuild } from './rebuild';
export { erase, prune } from './removal';
export { report } from './report';
export { setPolicy } from './set-policy';
export { verify } from './verify';
