FROM python:3.12-slim

# git makes the backups.
RUN apt-get update \
    && apt-get install -y --no-install-recommends git tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 sayonce

COPY . /src
RUN pip install --no-cache-dir '/src[postgres]'

USER sayonce
COPY deploy/healthcheck.py /healthcheck.py
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s CMD ["python", "/healthcheck.py"]
ENTRYPOINT ["sayonce"]
CMD ["serve"]
