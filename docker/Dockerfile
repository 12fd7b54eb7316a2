FROM python:3.11-slim-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends binutils
RUN python -m venv --without-pip /opt/ridgeline
WORKDIR /source
ENV PYTHONDONTWRITEBYTECODE=1 PIP_NO_CACHE_DIR=1
ARG PYTHON=/opt/ridgeline/bin/python
ARG PACKAGES=/opt/ridgeline/lib/python3.11/site-packages

# The dependencies come first, so that their layer outlasts changes to the code. Only training and
# reports need the two that are left out.
COPY pyproject.toml constraints.txt ./
RUN python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" \
    | grep -v -e ^matplotlib -e ^scikit-learn > requirements.txt \
    && pip --python $PYTHON install --no-compile -c constraints.txt -r requirements.txt
COPY docker/trim.sh ./
RUN ./trim.sh $PACKAGES

COPY README.md LICENSE ./
COPY clients/python clients/python
COPY services services
RUN pip --python $PYTHON install --no-compile --no-deps .
COPY docker/build_kernels.py docker/import_all.py ./
RUN --mount=type=cache,target=/cache $PYTHON build_kernels.py /cache
RUN PYTHONDONTWRITEBYTECODE= NUMBA_CACHE_DIR=/tmp $PYTHON import_all.py

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --no-create-home ridgeline \
    && install -d -o ridgeline -m 700 /var/lib/ridgeline
COPY --from=build /opt/ridgeline /opt/ridgeline
# The cache is for what has not been built in.
ENV PATH=/opt/ridgeline/bin:$PATH NUMBA_CACHE_DIR=/tmp/kernels
USER 10001:10001
WORKDIR /var/lib/ridgeline
ENTRYPOINT ["ridgeline"]
CMD ["--help"]
