FROM python:3.11-slim-bookworm AS build
WORKDIR /source
RUN python -m venv --without-pip /opt/ridgeline
# The dependencies come first, so that their layer outlasts changes to the code.
COPY pyproject.toml constraints.txt ./
RUN python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" > requirements.txt \
    && pip --python /opt/ridgeline/bin/python install --no-cache-dir -c constraints.txt -r requirements.txt
COPY README.md LICENSE ./
COPY clients/python clients/python
COPY services services
RUN pip --python /opt/ridgeline/bin/python install --no-cache-dir --no-deps .

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --no-create-home ridgeline \
    && install -d -o ridgeline -m 700 /var/lib/ridgeline /var/cache/ridgeline
COPY --from=build /opt/ridgeline /opt/ridgeline
# Kernels are compiled for the CPU that they run on, into the one cache that can be written.
ENV PATH=/opt/ridgeline/bin:$PATH NUMBA_CACHE_DIR=/var/cache/ridgeline
USER 10001:10001
WORKDIR /var/lib/ridgeline
ENTRYPOINT ["ridgeline"]
CMD ["--help"]
