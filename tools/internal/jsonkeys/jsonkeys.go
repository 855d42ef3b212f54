// Package jsonkeys decodes JSON that people write: device files and the pipe's
// requests. It takes OpenCL's own names for the fields of a device or a kernel,
// and returns the keys that it did not use, since one of them may be a limit.
package jsonkeys

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// openCLNames gives our key for each of OpenCL's names that differs by more than [plain] removes.
var openCLNames = map[reflect.Type]map[string]string{
	reflect.TypeFor[tune.Device](): {
		"maxworkitemsizes": "max_item_sizes", "maxcomputeunits": "compute_units", "maxclockfrequency": "clock_mhz",
		"localmemsize": "local_mem_bytes", "globalmemsize": "global_mem_bytes", "globalmemcachesize": "cache_bytes",
		"driverversion": "driver", "nonuniformworkgroupsupport": "non_uniform_groups",
	},
	reflect.TypeFor[tune.Kernel](): {
		"workgroupsize": "max_workgroup_size", "localmemsize": "local_mem_bytes", "functionname": "name",
		"compileworkgroupsize": "required_size", "reqdworkgroupsize": "required_size", "requiredworkgroupsize": "required_size",
	},
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// plain returns a key in lower case, without its separators and OpenCL's prefix.
func plain(key string) string {
	key = strings.ToLower(key)
	for _, prefix := range []string{"cl_device_", "cl_kernel_", "cl_"} {
		key = strings.TrimPrefix(key, prefix)
	}
	return separators.Replace(key)
}

// Unmarshal is [json.Unmarshal] into a struct. It returns the keys that had no
// effect, sorted, each after the keys of the objects that hold it, as "kernel.colour".
func Unmarshal[T any](data []byte, target *T) (unused []string, err error) {
	strict := json.NewDecoder(bytes.NewReader(data))
	strict.DisallowUnknownFields()
	if strict.Decode(target) == nil && len(bytes.TrimSpace(data[strict.InputOffset():])) == 0 {
		return nil, nil
	}
	*target = *new(T)
	if err := json.Unmarshal(data, target); err != nil {
		return nil, err
	}
	return takeOtherKeys(data, reflect.ValueOf(target).Elem(), ""), nil
}

// takeOtherKeys fills the fields that are still zero from the keys with OpenCL's names, and returns the rest.
func takeOtherKeys(data []byte, object reflect.Value, path string) (unused []string) {
	var members map[string]json.RawMessage
	if _, decodesItself := object.Addr().Interface().(json.Unmarshaler); decodesItself || json.Unmarshal(data, &members) != nil {
		return nil
	}
	fields, others := map[string]reflect.Value{}, map[string]reflect.Value{}
	addFields(object, fields, others)
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if field, known := fields[strings.ToLower(key)]; !known {
			if field, isOther := others[plain(key)]; !isOther || !fill(field, members[key]) {
				unused = append(unused, path+key)
			}
		} else if field = reflect.Indirect(field); field.Kind() == reflect.Struct {
			unused = append(unused, takeOtherKeys(members[key], field, path+key+".")...)
		}
	}
	return unused
}

// addFields indexes a struct's fields by their keys, and those of a device or a kernel by their other names too.
func addFields(object reflect.Value, fields, others map[string]reflect.Value) {
	names := openCLNames[object.Type()]
	for field, value := range object.Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
			if fields[key] = value; names != nil {
				others[plain(key)] = value
			}
		} else if field.Anonymous && value.Kind() == reflect.Struct {
			addFields(value, fields, others)
		}
	}
	for name, key := range names {
		others[name] = fields[key]
	}
}

// fill reports whether the field now has the value. One that does not fit is no error, since such keys were once ignored.
func fill(field reflect.Value, data []byte) bool {
	value := reflect.New(field.Type())
	if json.Unmarshal(data, value.Interface()) != nil || value.Elem().CanInt() && value.Elem().Int() < 0 {
		return false
	}
	if field.IsZero() {
		field.Set(value.Elem())
	}
	return reflect.DeepEqual(field.Interface(), value.Elem().Interface())
}
