# From the root of a checkout: docker build -f config/Dockerfile -t stellwerk .

FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
# With --build-arg EXTRAS='[embeddings]' it can also compute embeddings by itself.
ARG EXTRAS=""
RUN python -m venv /opt/stellwerk \
    && /opt/stellwerk/bin/pip install --no-cache-dir $(test -f constraints.txt && echo -c constraints.txt) ".$EXTRAS"

FROM python:3.11-slim
RUN useradd --uid 10001 --home-dir /var/lib/stellwerk --create-home stellwerk
COPY --from=build /opt/stellwerk /opt/stellwerk
ENV PATH=/opt/stellwerk/bin:$PATH STELLWERK_HOST=0.0.0.0 STELLWERK_LOG_FORMAT=json
USER 10001
WORKDIR /var/lib/stellwerk
VOLUME /var/lib/stellwerk
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "from http.client import HTTPConnection as C; c = C('127.0.0.1', 8000); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["stellwerk"]
CMD ["serve"]
