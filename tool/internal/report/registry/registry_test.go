package registry

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"google.golang.org/protobuf/proto"
	"oras.land/oras-go/v2"

	"github.com/mutcone/mutcone/tool/internal/report/registry/registrytest"
	"github.com/mutcone/mutcone/tool/internal/report/store/storetest"
)

func open(t *testing.T, reference, dockerConfig string) *Remote {
	t.Helper()
	t.Setenv("DOCKER_CONFIG", dockerConfig)
	remote, err := Open(reference, false)
	if err != nil {
		t.Fatal(err)
	}
	return remote
}

func zipped(t *testing.T, write func(io.Writer) error) []byte {
	t.Helper()
	var out bytes.Buffer
	zip := gzip.NewWriter(&out)
	if err := errors.Join(write(zip), zip.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestRealRegistry(t *testing.T) {
	host, login := registrytest.Start(t)
	ctx, remote := t.Context(), open(t, host+"/org/reports:main", login)
	if _, err := remote.Pull(ctx); err == nil || !strings.Contains(err.Error(), "not found") {
		t.Errorf("before any push: %v", err)
	}
	digest, err := remote.Push(ctx, Baseline{Report: storetest.Sample()})
	if err != nil {
		t.Fatal(err)
	}
	if again, err := remote.Push(ctx, Baseline{Report: storetest.Sample()}); again != digest {
		t.Errorf("an equal report has the digest %s, not %s: %v", again, digest, err)
	}
	for _, from := range []*Remote{remote, open(t, host+"/org/reports@"+digest, login)} {
		if got, err := from.Pull(ctx); err != nil || !proto.Equal(got.Report, storetest.Sample()) {
			t.Errorf("got %v, %v", got, err)
		}
	}
	if _, err := open(t, host+"/org/reports:main", t.TempDir()).Pull(ctx); err == nil || !strings.Contains(err.Error(), "docker login "+host) {
		t.Errorf("without credentials: %v", err)
	}

	archive := zipped(t, func(w io.Writer) error {
		files := tar.NewWriter(w)
		return errors.Join(
			files.WriteHeader(&tar.Header{Name: "../report.pb"}),
			files.WriteHeader(&tar.Header{Name: "report.pb", Typeflag: tar.TypeSymlink, Linkname: "../elsewhere"}),
			files.Close(),
		)
	})
	huge := zipped(t, func(w io.Writer) error {
		_, err := w.Write([]byte{0x08, 1, 0x12, 0xff, 0xff, 0xff, 0xff, 0x0f}) // a report with a file of 4 GiB
		return err
	})
	for _, tc := range []struct {
		mediaType, want string
		data            []byte
	}{
		{oci.MediaTypeImageLayerGzip, "not what 'mutcone report push' uploads", archive},
		{layerType, "not a mutcone report", archive},
		{layerType, "limit of 1 GiB", huge},
	} {
		if _, err := remote.push(ctx, "", layer{tc.mediaType, tc.data}); err != nil {
			t.Fatal(err)
		}
		if _, err := remote.Pull(ctx); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("got %v, want %s", err, tc.want)
		}
	}
}

func TestManifests(t *testing.T) {
	host, login := registrytest.Start(t)
	ctx, remote := t.Context(), open(t, host+"/org/reports:main", login)
	if _, err := remote.Push(ctx, Baseline{Report: storetest.Sample()}); err != nil {
		t.Fatal(err)
	}
	var manifest oci.Manifest
	_, data, err := oras.FetchBytes(ctx, remote.repo, "main", oras.DefaultFetchBytesOptions)
	if err := errors.Join(err, json.Unmarshal(data, &manifest)); err != nil {
		t.Fatal(err)
	}
	if manifest.ArtifactType != "" || manifest.Config.MediaType != oci.MediaTypeImageConfig {
		t.Errorf("GitLab would refuse the types in %s", data)
	}

	// The first release gave its manifests an artifact type.
	old, err := oras.PackManifest(ctx, remote.repo, oras.PackManifestVersion1_1, "application/vnd.mutcone.report", oras.PackManifestOptions{Layers: manifest.Layers})
	if err := errors.Join(err, remote.repo.Tag(ctx, old, "main")); err != nil {
		t.Fatal(err)
	}
	if got, err := remote.Pull(ctx); err != nil || !proto.Equal(got.Report, storetest.Sample()) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestOnlyLoopbackIsPlain(t *testing.T) {
	for host, want := range map[string]bool{"localhost:5000": true, "[::1]:5000": true, "registry.example": false, "localhost.example": false} {
		if got := open(t, host+"/r", t.TempDir()).repo.PlainHTTP; got != want {
			t.Errorf("%s: plain HTTP is %v", host, got)
		}
	}
}
