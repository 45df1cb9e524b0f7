FROM python:3.12-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/keystone \
    && /opt/keystone/bin/pip install --no-cache-dir --constraint requirements.lock ".[otlp]"

FROM python:3.12-slim-bookworm
# The embedded FalkorDB needs libgomp1 and libssl3. Tini reaps the processes that it leaves.
# Clones are mounted from the host under another owner, which git would otherwise refuse.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git openssh-client libgomp1 libssl3 tini \
    && rm -rf /var/lib/apt/lists/* \
    && git config --system safe.directory '*' \
    && useradd --uid 10001 --create-home keystone \
    && install --directory --owner keystone --mode 700 /data
COPY --from=build /opt/keystone /opt/keystone
ENV PATH=/opt/keystone/bin:$PATH KEYSTONE_HOME=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 3000
HEALTHCHECK --start-period=30s CMD ["python", "-c", \
    "import http.client as h; c = h.HTTPConnection('127.0.0.1', 3000, timeout=5); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["tini", "--", "keystone"]
CMD ["serve"]
