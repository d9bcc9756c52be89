import express, { type ErrorRequestHandler } from 'express';
import { FoldGateError, type FoldGate } from 'foldgate';
import type { SearchIndex } from './search-index';

const profileId = 'help-centre';
const STATUS: Record<string, number> = { INVALID_INPUT: 400, NOT_FOUND: 404, ID_CONFLICT: 409 };

export function createApp(gate: FoldGate, index: SearchIndex) {
  const app = express().use(express.json());

  // A real service takes the actor from its session, never from what the client sends.
  app.get('/search', async (request, response) => {
    const [query, actorId] = [String(request.query.q ?? ''), request.get('x-user')];
    // If the database is down, this still gives the search's own order.
    const { requestId, ranked } = await gate.show(index.search(query), {
      profileId,
      actorId,
      query,
      id: (hit) => hit.id,
      score: (hit) => hit.relevance,
      limit: 3,
    });
    response.json({ requestId, hits: ranked.map(({ item }) => item) });
  });

  app.post('/click', async (request, response) => {
    const { requestId, targetId } = request.body ?? {};
    response.json(await gate.used({ requestId, targetIds: [targetId] }));
  });

  app.post('/vote', async (request, response) => {
    const { requestId, signal, targetIds } = request.body ?? {};
    response.json(await gate.vote({ requestId, signal, targetIds }));
  });

  // A scorer, such as a model that judges which passages an answer used, reads here and posts below.
  app.get('/ungraded', async (_, response) => {
    response.json(await gate.ungradedRequests());
  });

  app.post('/verdict', async (request, response) => {
    const { requestId, scorerRunId, targetIds } = request.body ?? {};
    response.json(await gate.used({ requestId, scorerRunId, targetIds }));
  });

  return app.use(((error, _, response, next) => {
    if (!(error instanceof FoldGateError)) return next(error);
    response
      .status(STATUS[error.code] ?? (error.retryable ? 503 : 500))
      .json({ code: error.code, message: error.message });
  }) satisfies ErrorRequestHandler);
}
