FROM python:3.12-slim

ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 DRIFTBOARD_DATA_DIR=/data

COPY requirements/run.txt /tmp/requirements.txt
RUN pip install -r /tmp/requirements.txt

# For single sign-on, build with --build-arg EXTRAS=[oidc].
ARG EXTRAS=
COPY . /tmp/driftboard
RUN pip install -c /tmp/requirements.txt "/tmp/driftboard${EXTRAS}" \
    && rm -r /tmp/driftboard /tmp/requirements.txt \
    && useradd --system --uid 10001 --create-home driftboard \
    && install -d -o driftboard -m 700 /data

USER driftboard
WORKDIR /home/driftboard
VOLUME /data
EXPOSE 8000
CMD ["driftboard", "serve", "--bind", "0.0.0.0"]
