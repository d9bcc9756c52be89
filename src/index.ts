export { foldGateBindings } from './bindings';
export { createFoldGate } from './create-fold-gate';
export { importInto, importRequestsInto } from './import-into';
export { foldGateMigrations, migrationSql, type MigrationOptions } from './migrations';
export { TOKENS } from './tokens';
export { engineOf } from '../infrastructure/engines/engine-name';

export { FoldGateError, type ErrorCode } from '../domain/fold-gate-error';
export { gateDecision, type GateDecision } from '../domain/gate/gate-decision';
export { GateOutcome, type ClampReason, type GateNumbers } from '../domain/gate/gate-outcome';
export { decayedMass, MassAccumulator } from '../domain/gate/mass-accumulator';
export {
  DEFAULT_POLICY,
  IMPLICIT_MASS_CAP,
  type Policy,
  type PolicyOptions,
} from '../domain/gate/policy';
export { ScorerClaim } from '../domain/gate/scorer-claim';
export { SIGNALS, type Signal } from '../domain/gate/signal';

export type { InvalidRow } from '../domain/importing/check-rows';
export type { ImportSource } from '../domain/importing/sources';
export type { Explanation } from '../domain/reading/explanation';
export type { LoggedEvent } from '../domain/reading/logged-event';
export type { Posterior } from '../domain/gate/posterior';
export type { Clock } from '../domain/ports/clock';
export type { BatchReport, Observer } from '../domain/ports/observer';
export type {
  Batchable,
  Batchable as Share,
  SqlAccess,
  Unit,
  Work,
} from '../domain/ports/sql-access';
export type { Ranked } from '../domain/ranking/rank';
export type { Reasons } from '../domain/ranking/reasons';
export type { TopTarget } from '../domain/reading/top';
export type { TargetOutcome } from '../domain/requests/reactions';
export type {
  ExportedRequest,
  UngradedRequest,
  UngradedServe,
} from '../domain/requests/listed-request';
export type { Grade } from '../domain/requests/request';
export type { Served } from '../domain/requests/serve-id';
export type { TrustReport } from '../domain/trust/trust-report';
export type { Gain } from '../domain/upkeep/gain';
export type { Progress } from '../domain/upkeep/job';
export type { MoveCounts } from '../domain/upkeep/move';
export type { QuestionReport } from '../domain/upkeep/questions';
export type { Proportion, Report, VariantReport } from '../domain/upkeep/report';
export type { Stats } from '../domain/upkeep/stats';
export type { Problem, Verification } from '../domain/upkeep/verify';
export type { MoveInput } from './api/content';
export type { KeyInput } from './api/context';
export type { Pin, PinInput } from './api/editing';
export type { ExplainedRequest, ExplainOptions } from './api/explaining';
export type { RankOptions } from './api/ranking';
export type { History } from './api/reading';
export type { EventInput, GatedEventInput, GateInput } from './api/recording';
export type { GradeInput, ServeInput, UsedInput, VoteInput } from './api/serving';
export type { ShowOptions, Shown } from './api/showing';
export type {
  ImportCounts,
  ImportOptions,
  ImportRow,
  RequestImportCounts,
  RequestImportOptions,
  RequestRow,
} from './api/importing';
export type { Selector } from './api/upkeep';
export type { Feedback, FoldGate } from './fold-gate';
export type { Embedding } from './input/embedding';
export type { FoldGateOptions } from './options';
