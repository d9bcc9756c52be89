import express, { type ErrorRequestHandler } from 'express';
import { FoldGateError, type FoldGate } from 'foldgate';
import type { SearchIndex } from './search-index';

const profileId = 'help-centre';
const STATUS: Record<string, number> = { INVALID_INPUT: 400, NOT_FOUND: 404, ID_CONFLICT: 409 };

export function createApp(gate: FoldGate, index: SearchIndex) {
  const app = express().use(express.json());

  app.get('/search', async (request, response) => {
    const query = String(request.query.q ?? '');
    const ranked = await gate.rank(index.search(query), {
      profileId,
      id: (hit) => hit.id,
      score: (hit) => hit.relevance,
      influence: 1,
      limit: 3,
    });
    const serves = await gate.serve({
      profileId,
      query,
      targetIds: ranked.map(({ item }) => item.id),
    });
    response.json(
      ranked.map(({ item, score }, position) => ({
        ...item,
        score,
        serveLedgerId: serves[position]?.serveLedgerId,
      })),
    );
  });

  // A real service takes the actor from its session, never from the request's body.
  app.post('/vote', async (request, response) => {
    const { targetId, actorId, signal } = request.body ?? {};
    response.json(await gate.record({ profileId, targetId, actorId, signal }));
  });

  // A scorer, such as a model that judges which passages an answer used, reads here and posts below.
  app.get('/ungraded', async (_, response) => {
    response.json(await gate.ungraded());
  });

  app.post('/scorer-pass', async (request, response) => {
    const { scorerRunId, grades } = request.body ?? {};
    response.json(await gate.grade({ scorerRunId, grades }));
  });

  return app.use(((error, _, response, next) => {
    if (!(error instanceof FoldGateError)) return next(error);
    response
      .status(STATUS[error.code] ?? (error.retryable ? 503 : 500))
      .json({ code: error.code, message: error.message });
  }) satisfies ErrorRequestHandler);
}
